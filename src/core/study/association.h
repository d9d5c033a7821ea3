// How a pilot's genes go with its trait, once the covariates are taken out of both, and whether
// that is more than they would with a shuffled trait.
#pragma once

#include "core/linalg/standardize.h"

namespace omicsplan {

struct AssociationDesign {
  Indices units;   // for each sample, the unit whose mean it enters
  Indices blocks;  // for each unit; the trait is shuffled within them, or with none rotated
  // Units by columns, orthonormal together. The basis has the intercept and the covariates.
  MatrixD basis, trait;
  VectorD heritabilities;  // at which the likelihood is wanted
  Index shuffles;
};

struct Association {
  MatrixD correlations;  // genes by the trait's columns; NaN for a gene of which nothing is left
  // The eigenvalues of the units' mean products over the genes, scaled to a mean of 1.
  VectorD spectrum;
  // The restricted log likelihood of each heritability, against none, if all genes have small
  // normal effects.
  VectorD likelihood;
  double p_value;
};

// A missing value becomes its gene's mean.
Association associate(const Columns& x, const AssociationDesign& design);

}  // namespace omicsplan
