#include "core/linalg/cholesky.h"

#include <cmath>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

constexpr Index leaf_size = 24;
// Products with a triangle skip its zeros in bands of this width.
constexpr Index band = 192;

Index half_of(Index size) { return divide_up(size, 16) * 8; }

// Factors a tall panel whose top square is on the diagonal. Pivots at or below `floor` are
// dropped; returns whether there was none.
bool factor_panel(BlockD panel, const double* floor) {
  const Index width = panel.cols();
  const Index height = panel.rows();
  if (width > leaf_size) {
    const Index left = half_of(width);
    const Index right = width - left;
    const bool first = factor_panel(panel.leftCols(left), floor);
    const auto beside = panel.block(left, 0, right, left);
    add_lower_outer(panel.block(left, left, right, right), beside, -1.0);
    add_product(panel.bottomRightCorner(height - width, right),
                panel.bottomLeftCorner(height - width, left), beside.transpose(), -1.0);
    return factor_panel(panel.bottomRightCorner(height - left, right), floor + left) && first;
  }
  bool definite = true;
  Combination<double> earlier;
  for (Index j = 0; j < width; ++j) {
    earlier.clear();
    for (Index k = 0; k < j; ++k) earlier.add(k, -panel(j, k));
    earlier.apply(&panel(j, 0), panel.outerStride(), &panel(j, j), height - j);
    const bool positive = panel(j, j) > floor[j];
    panel.col(j).tail(height - j) *= positive ? 1 / std::sqrt(panel(j, j)) : 0.0;
    definite = definite && positive;
  }
  return definite;
}

bool factor_above(BlockD& matrix, double relative_floor) {
  const VectorD floor = matrix.diagonal().cwiseAbs() * relative_floor;
  const bool definite = factor_panel(matrix, floor.data());
  for (Index j = 1; j < matrix.cols(); ++j) matrix.col(j).head(j).setZero();
  return definite;
}

}  // namespace

bool factor_cholesky(BlockD matrix) { return factor_above(matrix, 0); }

void factor_semidefinite(BlockD matrix) { factor_above(matrix, 1e-6); }

void invert_lower(BlockD lower) {
  const Index size = lower.rows();
  if (size <= leaf_size) {
    for (Index j = size - 1; j >= 0; --j) {
      lower(j, j) = 1 / lower(j, j);
      for (Index i = size - 1; i > j; --i) {
        double sum = 0;
        for (Index k = j + 1; k <= i; ++k) sum += lower(i, k) * lower(k, j);
        lower(i, j) = -sum * lower(j, j);
      }
    }
    return;
  }
  // [A 0; B C]^-1 = [A^-1 0; -C^-1 B A^-1, C^-1]
  const Index top = half_of(size);
  const Index bottom = size - top;
  invert_lower(lower.topLeftCorner(top, top));
  invert_lower(lower.bottomRightCorner(bottom, bottom));
  MatrixD partial = large_matrix<double>(bottom, top);
  parallel_ranges(top, band, [&](Index first, Index count) {
    set_product(partial.middleCols(first, count), lower.block(top, first, bottom, top - first),
                lower.block(first, first, top - first, count));
  });
  parallel_ranges(bottom, band, [&](Index first, Index count) {
    set_product(lower.block(top + first, 0, count, top),
                lower.block(top + first, top, count, first + count), partial.topRows(first + count),
                -1.0);
  });
}

MatrixD inverse_from_inverse_factor(const ConstBlockD& inverse_lower) {
  const Index size = inverse_lower.rows();
  MatrixD inverse = large_matrix<double>(size, size);
  parallel_ranges(size, band / 2, [&](Index first, Index count) {
    const auto below = inverse_lower.bottomRows(size - first);
    set_product(inverse.block(first, 0, count, first + count),
                below.middleCols(first, count).transpose(), below.leftCols(first + count));
  });
  mirror_lower(inverse);
  return inverse;
}

}  // namespace omicsplan
