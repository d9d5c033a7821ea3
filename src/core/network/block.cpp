#include "core/network/block.h"

#include <cmath>
#include <limits>
#include <utility>

#include "core/linalg/sparse_cholesky.h"
#include "core/parallel.h"

namespace omicsplan {

BlockFit certify(const Block& block, SparseSymmetric precision) {
  SparseCholesky factor(precision);
  BlockFit fit = {std::move(precision), factor.log_determinant,
                  std::numeric_limits<double>::infinity()};
  if (!factor.definite) return fit;
  const Indices& position = factor.pattern.position;
  const MatrixF w = factor.take_inverse();

  VectorF worst(block.size());
  parallel_ranges(block.size(), 64, [&](Index first, Index count) {
    Eigen::ArrayXf gap(block.size());
    for (Index j = first; j < first + count; ++j) {
      for (Index i = 0; i <= j; ++i) gap[i] = w(position[i], position[j]) - block.correlation(i, j);
      worst[j] = std::abs(gap[j]);
      if (j == 0) continue;
      const float outside = (gap.head(j).abs() - block.half.head(j).array()).maxCoeff();
      worst[j] = std::max(worst[j], outside - block.half[j]);
    }
  });
  fit.residual = worst.maxCoeff();
  for (const auto& [i, j, value] : fit.precision.edges) {
    const double gap = w(position[i], position[j]) - block.correlation(i, j);
    fit.residual =
        std::max(fit.residual, std::abs(gap - std::copysign(block.penalty(i, j), value)));
  }
  return fit;
}

}  // namespace omicsplan
