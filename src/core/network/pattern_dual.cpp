#include "core/network/pattern_dual.h"

#include <atomic>
#include <cmath>
#include <limits>

#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

// A head column is factored by scalar code, at about a tenth of the speed of the core.
PatternDual::PatternDual(Index size, const std::vector<Edge>& edges)
    : pattern(size, edges, [](double count) { return (4 * count + 150) * count * count; }),
      regressions_{VectorD(length(pattern.parents)), VectorD(pattern.head)} {}

void PatternDual::for_entries(const std::function<void(Index, Index, Index)>& visit) const {
  parallel_ranges(pattern.size(), 128, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      if (j < pattern.head) {
        for (Index entry = pattern.starts[j]; entry < pattern.starts[j + 1]; ++entry) {
          visit(entry, pattern.order[pattern.parents[entry]], pattern.order[j]);
        }
        continue;
      }
      Index entry = pattern.core_start(j - pattern.head);
      for (Index i = j + 1; i < pattern.size(); ++i)
        visit(entry++, pattern.order[i], pattern.order[j]);
    }
  });
}

MatrixD PatternDual::core_of(const VectorD& w) const {
  const Index core = pattern.core();
  MatrixD lower = large_matrix<double>(core, core);
  parallel_ranges(core, 128, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      lower(j, j) = 1;
      lower.col(j).tail(core - j - 1) = w.segment(pattern.core_start(j), core - j - 1);
    }
  });
  return lower;
}

// The Cholesky factor of W on the parents of j and then j itself, in the corner of `lower`.
bool PatternDual::factor_parents(Index j, const VectorD& w, MatrixD& lower) const {
  const Index count = pattern.parent_count(j);
  if (lower.cols() < count + 4) lower.setZero(2 * count + 4, 2 * count + 4);
  pattern.for_parent_pairs(j, [&](Index a, Index b, Index entry) { lower(b, a) = w[entry]; });
  lower.row(count).head(count) = w.segment(pattern.starts[j], count);
  for (Index a = 0; a <= count; ++a) {
    lower(a, a) = 1;
    // Four rows at a time stay in registers; those past the last hold nothing that is read.
    for (Index top = a; top <= count; top += 4) {
      Eigen::Vector4d rows = lower.block<4, 1>(top, a);
      for (Index k = 0; k < a; ++k) rows -= lower.block<4, 1>(top, k) * lower(a, k);
      lower.block<4, 1>(top, a) = rows;
    }
    if (!(lower(a, a) > 0)) return false;
    lower.col(a).segment(a, count + 1 - a) *= 1 / std::sqrt(lower(a, a));
    lower.block<3, 1>(count + 1, a).setZero();
  }
  return true;
}

bool PatternDual::regress(Index j, const VectorD& w, MatrixD& lower) {
  if (!factor_parents(j, w, lower)) return false;
  const Index count = pattern.parent_count(j);
  double* slopes = regressions_.slopes.data() + pattern.starts[j];
  for (Index a = count - 1; a >= 0; --a) {
    double rest = lower(count, a);
    for (Index b = count - 1; b > a; --b) rest -= lower(b, a) * slopes[b];
    slopes[a] = rest / lower(a, a);
  }
  regressions_.variances[j] = lower(count, count) * lower(count, count);
  return true;
}

double PatternDual::evaluate(const VectorD& w, VectorD& gradient) {
  MatrixD core = core_of(w);
  std::atomic<bool> definite{factor_cholesky(core)};
  parallel_ranges(pattern.head, 256, [&](Index first, Index count) {
    MatrixD lower;
    for (Index j = first; j < first + count && definite; ++j) {
      if (!regress(j, w, lower)) definite = false;
    }
  });
  if (!definite) return std::numeric_limits<double>::infinity();
  const double value =
      -core.diagonal().array().log().sum() - regressions_.variances.array().log().sum() / 2;
  invert_lower(core);
  core_precision_ = inverse_from_inverse_factor(core);

  gradient.resize(w.size());
  for (Index j = 0; j < pattern.core(); ++j) {
    const Index below = pattern.core() - j - 1;
    gradient.segment(pattern.core_start(j), below) = -core_precision_.col(j).tail(below);
  }
  // From the last column up, so that an entry is set before its children add to it.
  for (Index j = pattern.head - 1; j >= 0; --j) {
    const double* slopes = regressions_.slopes.data() + pattern.starts[j];
    double* own = gradient.data() + pattern.starts[j];
    for (Index a = 0; a < pattern.parent_count(j); ++a)
      own[a] = slopes[a] / regressions_.variances[j];
    pattern.for_parent_pairs(
        j, [&](Index a, Index b, Index entry) { gradient[entry] -= own[a] * slopes[b]; });
  }
  return value;
}

VectorD PatternDual::precision_diagonal() const {
  VectorD diagonal = VectorD::Zero(pattern.size());
  for (Index j = 0; j < pattern.core(); ++j) {
    diagonal[pattern.order[pattern.head + j]] = core_precision_(j, j);
  }
  for (Index j = 0; j < pattern.head; ++j) {
    diagonal[pattern.order[j]] += 1 / regressions_.variances[j];
    for (Index entry = pattern.starts[j]; entry < pattern.starts[j + 1]; ++entry) {
      diagonal[pattern.order[pattern.parents[entry]]] +=
          regressions_.slopes[entry] * regressions_.slopes[entry] / regressions_.variances[j];
    }
  }
  return diagonal;
}

// The Hessian's diagonal. For -log det of a matrix with inverse K it is K_aa K_bb + K_ab^2, and a
// head gene adds that of its parents with itself, less that of its parents alone.
VectorF PatternDual::curvature(const VectorD& w) const {
  VectorD total = VectorD::Zero(w.size());
  for (Index j = 0; j < pattern.core(); ++j) {
    const Index below = pattern.core() - j - 1;
    total.segment(pattern.core_start(j), below) =
        core_precision_(j, j) * core_precision_.diagonal().tail(below) +
        core_precision_.col(j).tail(below).cwiseAbs2();
  }
  MatrixD lower;
  for (Index j = 0; j < pattern.head; ++j) {
    const Index count = pattern.parent_count(j);
    factor_parents(j, w, lower);
    auto root = lower.topLeftCorner(count, count);
    invert_lower(root);
    VectorD alone(count);
    for (Index a = 0; a < count; ++a) alone[a] = root.col(a).tail(count - a).squaredNorm();
    const double precision = 1 / regressions_.variances[j];
    const VectorD added =
        regressions_.slopes.segment(pattern.starts[j], count).cwiseAbs2() * precision;
    total.segment(pattern.starts[j], count) += precision * (alone + 2 * added);
    pattern.for_parent_pairs(j, [&](Index a, Index b, Index entry) {
      total[entry] += added[a] * alone[b] + added[b] * alone[a] + 2 * added[a] * added[b];
    });
  }
  return total.cast<float>();
}

MatrixF PatternDual::completion(const VectorD& w) const {
  const Index core = pattern.core();
  MatrixF whole = large_matrix<float>(pattern.size(), pattern.size());
  auto corner = whole.bottomRightCorner(core, core);
  for (Index j = 0; j < core; ++j) {
    const Index below = core - j - 1;
    corner(j, j) = 1;
    corner.col(j).tail(below) = w.segment(pattern.core_start(j), below).cast<float>();
  }
  mirror_lower(corner);
  complete_covariance(pattern, regressions_, whole);
  return whole;
}

}  // namespace omicsplan
