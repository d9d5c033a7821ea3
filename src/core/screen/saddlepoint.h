// The permutation distribution of a sum, without permutations.
#pragma once

#include "core/types.h"

namespace omicsplan {

// `counts[b]` items have the value `values[b]`, which increase. Their mean is zero.
struct Pool {
  Eigen::ArrayXd values, counts;
};

// Twice the chance that the sum of `drawn` items, taken without replacement, plus normal noise of
// variance `blur`, lies beyond `sum` on its side of zero.
double two_sided_tail(const Pool& pool, double drawn, double blur, double sum);

}  // namespace omicsplan
