// Cross-validated ridge, lasso and elastic net, and the relaxed and adaptive lasso.
#pragma once

#include "core/penalized/fit.h"
#include "core/penalized/path.h"

namespace omicsplan {

struct PenalizedOptions {
  std::vector<double> alphas{1};
  std::vector<double> lambdas;  // decreasing; empty for the default path
  bool keeps_path = true;       // else only the chosen penalty's coefficients are wanted
  bool whole_path = false;      // else a default path ends once its least error is known
};

LinearFit fit_penalized(const Design& design, const PenalizedOptions& options);

// A second lasso that penalises each gene by one over its coefficient in the first (Zou 2006).
LinearFit fit_adaptive(const Design& design, const PenalizedOptions& options);

// The genes of each lasso fit, refitted at a fraction of its penalty (Meinshausen 2007).
LinearFit fit_relaxed(const Design& design, const PenalizedOptions& options);

// The fit of a scored curve, with its chosen points refined in double precision.
LinearFit finish_fit(const Design& design, const Split& whole, const Curve& curve,
                     const Paths& paths, bool keeps_path);

}  // namespace omicsplan
