// A forecast of the extended BIC further down a grid of penalties, at a small part of one fit's
// cost.
//
// A gene's column of the precision matrix O is its lasso on the others, with W as the Gram matrix.
// With the shrunken correlations in place of W, a sample of genes estimates the number of edges and
// the sum |O| of their sizes. Since the fit at rho is optimal, no other gains more than rho times
// its increase in |O| in log likelihood.
#pragma once

#include "core/types.h"

namespace omicsplan {

// The criterion is edge_cost * edges - samples * log likelihood.
struct Criterion {
  double samples, edge_cost;
};

class LookAhead {
 public:
  LookAhead(const MatrixF& s, const std::vector<double>& rhos, Criterion criterion);

  // Whether the criterion might fall by `drop` from its value at rhos[step], in a later fit that
  // the grid reaches before it has more than `most_edges`. The fit at rhos[step] has `edges`.
  bool may_fall(Index step, double edges, double drop, double most_edges);

 private:
  struct Lasso {
    Index gene;
    Indices others;
    std::vector<float> slopes;
  };
  struct Forecast {
    double edges = 0, size = 0;
  };

  Forecast solve(Lasso& lasso, float rho) const;
  Forecast at(Index step);

  const MatrixF& s_;
  const std::vector<double>& rhos_;
  Criterion criterion_;
  std::vector<Lasso> lassos_;
  std::vector<Forecast> forecasts_;
};

}  // namespace omicsplan
