// Cross-validated ridge, lasso and elastic net, and the relaxed and adaptive lasso.
#pragma once

#include "core/penalized/path.h"

namespace omicsplan {

struct PenalizedOptions {
  std::vector<double> alphas{1};
  std::vector<double> lambdas;  // decreasing; empty for the default path
  bool keeps_path = true;       // else only the chosen penalty's coefficients are wanted
};

// The coefficients on all rows at each penalty, for the design's standardised genes.
struct Path {
  std::vector<double> lambdas;
  std::vector<Solution> solutions;
  Index best = 0, simplest = 0;  // by the least error, and by the one-standard-error rule
};

struct LinearFit {
  Path path;  // of the chosen alpha and relaxation
  Candidate chosen;
  std::vector<Candidate> candidates;
  MatrixD held_out;       // the cross-validated links of each input row
  double optimality = 0;  // the worst violation, as a share of the penalty
  bool converged = true;
  Index components = 0;
};

LinearFit fit_penalized(const Design& design, const PenalizedOptions& options);

// A second lasso that penalises each gene by one over its coefficient in the first (Zou 2006).
LinearFit fit_adaptive(const Design& design, const PenalizedOptions& options);

// The genes of each lasso fit, refitted at a fraction of its penalty (Meinshausen 2007).
LinearFit fit_relaxed(const Design& design, const PenalizedOptions& options);

// The fit of a scored curve, with its chosen points refined in double precision.
LinearFit finish_fit(const Design& design, const Split& whole, const Curve& curve,
                     const Paths& paths, bool keeps_path);

// Rewrites a path for the genes in the units that the design was given.
void unscale_genes(const Design& design, Path& path);

}  // namespace omicsplan
