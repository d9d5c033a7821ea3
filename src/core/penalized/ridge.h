// Gaussian ridge regression at every penalty at once.
#pragma once

#include "core/penalized/path.h"

namespace omicsplan {

// Fills and scores `curve`, and returns the coefficients of all rows at its best penalty.
Solution solve_ridge(const Design& design, Curve& curve);

}  // namespace omicsplan
