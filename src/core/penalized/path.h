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

// The solutions that are wanted besides those of all rows up to the least error. Others may be
// empty.
struct Kept {
  bool whole_path = true;
  bool folds = false;
};

// Records each split's held-out links in `curve`.
Paths solve_paths(const Design& design, const std::vector<Split>& splits, double alpha,
                  Curve& curve, Kept kept = {});

}  // namespace omicsplan
