// Elastic net paths of several training sets at once.
#pragma once

#include "core/penalized/curve.h"
#include "core/penalized/split_solver.h"

namespace omicsplan {

struct Paths {
  std::vector<std::vector<Solution>> solutions;  // by split, then position
  bool converged = true;
};

// The tolerance of a fit that only scores a penalty; the chosen one is polished afterwards.
double path_tolerance(Penalty penalty);

// Writes each split's held-out links into `curve`. Given all the splits, it also scores them, and
// stops when the curve is finished.
Paths solve_paths(const Design& design, const std::vector<Split>& splits, double alpha,
                  Curve& curve);

}  // namespace omicsplan
