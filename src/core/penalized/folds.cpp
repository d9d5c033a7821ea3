#include "core/penalized/folds.h"

#include <algorithm>

namespace omicsplan {

Indices draw_folds(const VectorD& y, Family family, Index count, Seed seed) {
  Indices order = Random(seed, {-1}).permutation(y.size());
  if (family == Family::binomial) {
    std::stable_partition(order.begin(), order.end(), [&](Index row) { return y[row] > 0; });
  }
  Indices folds(y.size());
  for (Index i = 0; i < y.size(); ++i) folds[order[i]] = i % count;
  return folds;
}

}  // namespace omicsplan
