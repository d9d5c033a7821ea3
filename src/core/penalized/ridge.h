// Ridge regression. Each solver fills and scores `curve`, and returns the path of all rows, with
// a solution for each position of the grid.
#pragma once

#include "core/penalized/fit.h"

namespace omicsplan {

// For a quadratic loss, at every penalty at once.
Path solve_ridge(const Design& design, Curve& curve);

// For any other loss. Without `keeps_path`, only the best position is right.
Path solve_curved_ridge(const Design& design, Curve& curve, bool keeps_path);

}  // namespace omicsplan
