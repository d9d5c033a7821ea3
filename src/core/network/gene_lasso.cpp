#include "core/network/gene_lasso.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace omicsplan {

void GeneLasso::add(Index other, double slope) {
  const auto place = std::lower_bound(others.begin(), others.end(), other) - others.begin();
  others.insert(others.begin() + place, other);
  slopes.insert(slopes.begin() + place, slope);
}

void GeneLasso::solve(const Block& block, const float* target, float* gram, QuadraticSolver& solver,
                      double tolerance) {
  const Index count = length(others), step = padded(count);
  if (count == 0) return;
  Eigen::Map<MatrixF> whole(gram, step, count);
  mirror_lower(whole.topRows(count));
  whole.bottomRows(step - count).setZero();
  enum : char { gradient, l1, ones, zeros };
  MatrixF vectors = MatrixF::Zero(step, 4);
  vectors.col(ones).setOnes();
  Combination<float> fitted;
  for (Index k = 0; k < count; ++k) {
    vectors(k, gradient) = target[others[k]];
    vectors(k, l1) = block.penalty(others[k], gene);
    if (slopes[k] != 0) fitted.add(k, static_cast<float>(-slopes[k]));
  }
  fitted.apply(gram, step, &vectors(0, gradient), step);
  solver.solve({{gram, step, count, &vectors(0, ones)},
                &vectors(0, l1),
                &vectors(0, zeros),
                slopes.data(),
                &vectors(0, gradient)},
               tolerance);
}

Combination<float> GeneLasso::support() const {
  Combination<float> nonzero;
  nonzero.which.reserve(others.size() + 1);
  nonzero.weights.reserve(others.size() + 1);
  for (Index k = 0; k < length(others); ++k) {
    if (slopes[k] != 0) nonzero.add(others[k], static_cast<float>(slopes[k]));
  }
  return nonzero;
}

float GeneLasso::add_violators(Eigen::ArrayXf& excess, double tolerance) {
  excess[gene] = 0;
  for (const Index other : others) excess[other] = 0;
  const float worst = excess.maxCoeff();
  if (!(worst > tolerance)) return 0;
  std::vector<std::pair<float, Index>> violators;
  for (Index i = 0; i < excess.size(); ++i) {
    if (excess[i] > tolerance) violators.emplace_back(-excess[i], i);
  }
  // Among correlated genes a few of the worst violators account for most of the others.
  const Index most = std::min(length(violators), 24 + 2 * length(others));
  std::partial_sort(violators.begin(), violators.begin() + most, violators.end());
  for (Index v = 0; v < most; ++v) add(violators[v].second, 0);
  return worst;
}

void GeneLasso::tidy(const Block& block, const float* target, const float* column) {
  const float margin = 0.3F * std::min(change, 0.01F);
  variance = 1;
  Index kept = 0;
  for (Index k = 0; k < length(others); ++k) {
    const Index other = others[k];
    const float slack = block.penalty(other, gene) - std::abs(column[other] - target[other]);
    if (slopes[k] == 0 && slack > margin) continue;
    variance -= slopes[k] * column[other];
    others[kept] = other;
    slopes[kept++] = slopes[k];
  }
  others.resize(kept);
  slopes.resize(kept);
}

SparseSymmetric precision_of(const std::vector<GeneLasso>& lassos) {
  SparseSymmetric result = {VectorD(length(lassos)), {}};
  const auto entry = [](const GeneLasso& lasso, Index other) {
    const auto place = std::lower_bound(lasso.others.begin(), lasso.others.end(), other);
    if (place == lasso.others.end() || *place != other) return 0.0;
    return -lasso.slopes[place - lasso.others.begin()] / lasso.variance;
  };
  for (const GeneLasso& lasso : lassos) {
    result.diagonal[lasso.gene] = 1 / lasso.variance;
    for (Index k = 0; k < length(lasso.others); ++k) {
      if (lasso.slopes[k] == 0) continue;
      const auto [from, to] = std::minmax(lasso.gene, lasso.others[k]);
      const double theirs = entry(lassos[lasso.others[k]], lasso.gene);
      // An edge that both have is written by the later.
      if (theirs != 0 && lasso.gene == from) continue;
      result.edges.push_back({from, to, (theirs - lasso.slopes[k] / lasso.variance) / 2});
    }
  }
  return result;
}

}  // namespace omicsplan
