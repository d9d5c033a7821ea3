// Ridge regression with a quadratic loss, at every penalty at once.
#pragma once

#include "core/penalized/path.h"

namespace omicsplan {

// Fills and scores `curve`, and returns the coefficients of all rows at each position, or only at
// the best.
std::vector<Solution> solve_ridge(const Design& design, Curve& curve, bool keeps_path);

}  // namespace omicsplan
