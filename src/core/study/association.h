// How a pilot's genes go with its trait, once the covariates are taken out of both.
#pragma once

#include "core/linalg/standardize.h"

namespace omicsplan {

struct Association {
  MatrixD correlations;  // genes by the trait's columns; NaN for a gene of which nothing is left
  // Of the samples' mean products over the genes, scaled to a mean of 1: the eigenvalues, and the
  // trait's coordinates along the eigenvectors.
  VectorD spectrum;
  MatrixD coordinates;
};

// `rows` of `x` are used. The columns of `basis`, the intercept among them, and of `trait` must be
// orthonormal together. A missing value becomes its gene's mean.
Association associate(const Columns& x, const Indices& rows, const MatrixD& basis,
                      const MatrixD& trait);

}  // namespace omicsplan
