// Each gene's linear model, and its variance by empirical Bayes about a trend in its mean
// (Smyth 2004).
#pragma once

#include "core/linalg/standardize.h"

namespace omicsplan {

// A constant gene has NaN throughout.
struct GeneFits {
  VectorD level;      // the mean
  VectorD statistic;  // the moderated F of the trait
  VectorD variance;   // the posterior's scale
  VectorD trend;      // the prior's scale
  double prior_freedom;
  // Each sample's squared residuals over their expectation, averaged over the genes.
  VectorD sample_variances;
};

// The columns of `basis` and `trait` must be orthonormal together, and leave a degree of freedom.
// A missing value becomes its gene's mean, and raises its variance as the lost sample would.
GeneFits fit_genes(const Columns& x, const MatrixD& basis, const MatrixD& trait);

// Genes of about one level and one true variance. The weights add up to 1.
struct GeneBins {
  VectorD level, variance, trend, weight;
};

// Each gene's posterior, of this `freedom`, as `points` equally likely variances in a row.
GeneBins spread_genes(const GeneFits& fits, double freedom, Index points);

// Merges genes into at most `side` levels by `side` variances.
GeneBins merge_genes(const GeneBins& genes, Index side);

}  // namespace omicsplan
