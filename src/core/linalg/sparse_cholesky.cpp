#include "core/linalg/sparse_cholesky.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/linalg/cholesky.h"
#include "core/linalg/packed_symmetric.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

// Left-looking elimination: a column of the matrix, less what each earlier column of the head
// that has it as a parent explains.
class ColumnReducer {
 public:
  ColumnReducer(const SparseSymmetric& matrix, const SparseCholesky& factor)
      : matrix_(matrix), factor_(factor), below_(matrix.size()), children_(matrix.size()) {
    const Elimination& pattern = factor.pattern;
    for (const Edge& edge : matrix.edges) {
      const auto [low, high] = std::minmax(pattern.position[edge.from], pattern.position[edge.to]);
      below_[low].push_back({high, low, edge.value});
    }
    for (Index j = 0; j < pattern.head; ++j) {
      for (Index entry = pattern.starts[j]; entry < pattern.starts[j + 1]; ++entry) {
        children_[pattern.parents[entry]].push_back({j, entry});
      }
    }
  }

  // `out` is zero on entry, and starts at position `top`.
  void reduce(Index j, double* out, Index top) const {
    const Elimination& pattern = factor_.pattern;
    const VectorD& slopes = factor_.regressions.slopes;
    out[j - top] = matrix_.diagonal[pattern.order[j]];
    for (const Edge& edge : below_[j]) out[edge.from - top] += edge.value;
    for (const Child& child : children_[j]) {
      const double weight = slopes[child.entry] / factor_.regressions.variances[child.column];
      for (Index entry = child.entry; entry < pattern.starts[child.column + 1]; ++entry) {
        out[pattern.parents[entry] - top] -= weight * slopes[entry];
      }
    }
  }

 private:
  struct Child {
    Index column, entry;
  };

  const SparseSymmetric& matrix_;
  const SparseCholesky& factor_;
  std::vector<std::vector<Edge>> below_;
  std::vector<std::vector<Child>> children_;
};

}  // namespace

// Scattered arithmetic is about fifty times slower than the core's matrix products.
Elimination cholesky_pattern(const SparseSymmetric& precision) {
  return {precision.size(), precision.edges, [](double count) { return 50 * count * count; }};
}

SparseCholesky::SparseCholesky(const SparseSymmetric& precision)
    : pattern(cholesky_pattern(precision)) {
  auto reducer = std::make_unique<ColumnReducer>(precision, *this);
  regressions.slopes.resize(length(pattern.parents));
  regressions.variances.resize(pattern.head);
  VectorD column = VectorD::Zero(pattern.size());
  for (Index j = 0; j < pattern.head; ++j) {
    check_cancelled();
    reducer->reduce(j, column.data(), 0);
    if (!(column[j] > 0)) return;
    log_determinant += std::log(column[j]);
    regressions.variances[j] = 1 / column[j];
    for (Index entry = pattern.starts[j]; entry < pattern.starts[j + 1]; ++entry) {
      regressions.slopes[entry] = -column[pattern.parents[entry]] / column[j];
      column[pattern.parents[entry]] = 0;
    }
  }

  const Reservation memory(8 * pattern.core() * pattern.core());
  core_factor_ = large_matrix<double>(pattern.core(), pattern.core());
  parallel_ranges(pattern.core(), 64, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      reducer->reduce(pattern.head + j, core_factor_.col(j).setZero().data(), pattern.head);
    }
  });
  reducer.reset();
  definite = factor_cholesky(core_factor_);
  if (definite) log_determinant += 2 * core_factor_.diagonal().array().log().sum();
}

MatrixD SparseCholesky::take_core_root() {
  // Inverting takes a quarter as much again.
  const Reservation memory(10 * core_factor_.size());
  invert_lower(core_factor_);
  return std::move(core_factor_);
}

// The core's covariance waits packed, so that its root and the whole inverse are never both held.
MatrixF SparseCholesky::take_inverse() {
  const Index core = pattern.core();
  MatrixD core_root = take_core_root();
  Reservation memory(8 * core * core);
  PackedSymmetric covariance(core);
  parallel_ranges(core, 96, [&](Index first, Index count) {
    const auto below = core_root.bottomRows(core - first);
    const MatrixD rows =
        product(below.middleCols(first, count).transpose(), below.leftCols(first + count));
    for (Index k = 0; k < count; ++k) {
      covariance.column(first + k) = rows.row(k).head(first + k + 1).transpose().cast<float>();
    }
  });
  core_root = MatrixD();
  memory.resize(4 * pattern.size() * pattern.size());
  MatrixF inverse = large_matrix<float>(pattern.size(), pattern.size());
  covariance.unpack(inverse.bottomRightCorner(core, core));
  complete_covariance(pattern, regressions, inverse);
  return inverse;
}

}  // namespace omicsplan
