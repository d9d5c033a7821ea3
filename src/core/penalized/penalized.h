// Cross-validated ridge, lasso and elastic net, and the relaxed and adaptive lasso.
#pragma once

#include "core/penalized/path.h"

namespace omicsplan {

struct PenalizedOptions {
  std::vector<double> alphas{1};
  std::vector<double> lambdas;  // decreasing; empty for the default path
};

// Coefficients are those of the design's standardised genes, for the standardised trait.
struct LinearFit {
  double intercept = 0;
  VectorD coefficients;
  Candidate chosen;
  std::vector<Candidate> candidates;
  VectorD held_out;       // the cross-validated link of each input row
  double optimality = 0;  // the worst violation, as a share of the penalty
  bool converged = true;
  Index components = 0;
};

LinearFit fit_penalized(const Design& design, const PenalizedOptions& options);

// A second lasso that penalises each gene by one over its coefficient in the first (Zou 2006).
LinearFit fit_adaptive(const Design& design, const PenalizedOptions& options);

// The genes of each lasso fit, refitted at a fraction of its penalty (Meinshausen 2007).
LinearFit fit_relaxed(const Design& design, const PenalizedOptions& options);

// The fit on all rows at the best point of a finished curve, refined in double precision.
LinearFit finish_fit(const Design& design, const Split& whole, const Curve& curve,
                     const Paths& paths);

// Rewrites a fit for the genes and the trait in the units that the design was given.
void restore_units(const Design& design, LinearFit& fit);

}  // namespace omicsplan
