// Elastic net paths of several training sets at once.
#pragma once

#include <limits>

#include "core/penalized/curve.h"
#include "core/penalized/split_solver.h"

namespace omicsplan {

struct Paths {
  std::vector<std::vector<Solution>> solutions;                 // by split, then position
  Index first_unconverged = std::numeric_limits<Index>::max();  // a position
};

// A fold's fit only scores a penalty, so it may be looser than that of all rows, which is reported.
double path_tolerance(const Split& split, Penalty penalty);

struct Kept {
  bool whole_path = true;  // else a default path ends once its least error is known
  bool folds = false;      // the folds' solutions, besides those of all rows
};

// Records each split's held-out links in `curve`.
Paths solve_paths(const Design& design, const std::vector<Split>& splits, double alpha,
                  Curve& curve, Kept kept = {});

}  // namespace omicsplan
