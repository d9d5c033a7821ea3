#include "core/network/look_ahead.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {
namespace {

constexpr Index sampled_genes = 96;
constexpr float tolerance = 0.02F;  // as a share of rho
// The forecast is rough, so its gains count for more, and part of the fall is enough.
constexpr double optimism = 1.25;
constexpr double enough = 0.5;

// Evenly spaced in the order of their strongest correlation, so that each kind has its share.
Indices sample_genes(const MatrixF& s) {
  VectorF strongest(s.cols());
  parallel_ranges(s.cols(), 256, [&](Index first, Index count) {
    VectorF column;
    for (Index j = first; j < first + count; ++j) {
      column = s.col(j).cwiseAbs();
      column[j] = 0;
      strongest[j] = column.maxCoeff();
    }
  });
  Indices order(s.cols());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return strongest[a] < strongest[b]; });
  Indices genes(std::min(sampled_genes, s.cols()));
  for (Index k = 0; k < length(genes); ++k) {
    genes[k] = order[(2 * k + 1) * s.cols() / (2 * length(genes))];
  }
  return genes;
}

// Coordinate descent on a lasso whose Gram matrix has a unit diagonal.
void descend(const MatrixF& gram, const VectorF& target, float rho, std::vector<float>& slopes) {
  constexpr int most_passes = 200;
  VectorF gradient = target;
  for (Index k = 0; k < target.size(); ++k) gradient -= slopes[k] * gram.col(k);
  for (int pass = 0; pass < most_passes; ++pass) {
    float moved = 0;
    for (Index k = 0; k < target.size(); ++k) {
      const float free = slopes[k] + gradient[k];
      const float step = free - std::clamp(free, -rho, rho) - slopes[k];
      if (step == 0) continue;
      slopes[k] += step;
      gradient -= step * gram.col(k);
      moved = std::max(moved, std::abs(step));
    }
    if (moved < tolerance * rho / 10) break;
  }
}

}  // namespace

LookAhead::LookAhead(const MatrixF& s, const std::vector<double>& rhos, Criterion criterion)
    : s_(s), rhos_(rhos), criterion_(criterion) {
  for (const Index gene : sample_genes(s)) lassos_.push_back({gene, {}, {}});
}

// Half of each edge belongs to each of its genes.
LookAhead::Forecast LookAhead::solve(Lasso& lasso, float rho) const {
  constexpr int most_rounds = 20;
  Indices& others = lasso.others;
  double explained = 0, total = 0;
  for (int round = 0; round < most_rounds; ++round) {
    check_cancelled();
    MatrixF gram(length(others), length(others));
    VectorF target(length(others));
    for (Index b = 0; b < length(others); ++b) {
      for (Index a = 0; a < length(others); ++a) gram(a, b) = (1 - rho) * s_(others[a], others[b]);
      gram(b, b) = 1;
      target[b] = s_(others[b], lasso.gene);
    }
    descend(gram, target, rho, lasso.slopes);

    VectorF gradient = s_.col(lasso.gene);
    Index kept = 0;
    explained = total = 0;
    for (Index k = 0; k < length(others); ++k) {
      const float slope = lasso.slopes[k];
      if (slope == 0) continue;
      gradient -= (1 - rho) * slope * s_.col(others[k]);
      explained += slope * target[k] - rho * std::abs(slope);
      total += std::abs(slope);
      others[kept] = others[k];
      lasso.slopes[kept++] = slope;
    }
    others.resize(kept);
    lasso.slopes.resize(kept);
    for (const Index other : others) gradient[other] = 0;
    gradient[lasso.gene] = 0;

    std::vector<std::pair<float, Index>> violators;
    for (Index i = 0; i < gradient.size(); ++i) {
      const float size = std::abs(gradient[i]);
      if (size > (1 + tolerance) * rho) violators.emplace_back(-size, i);
    }
    if (violators.empty()) break;
    const Index most = std::min(length(violators), 24 + kept);
    std::partial_sort(violators.begin(), violators.begin() + most, violators.end());
    for (Index v = 0; v < most; ++v) others.push_back(violators[v].second);
    lasso.slopes.resize(others.size(), 0);
  }
  // The shrunken correlations leave each gene a residual variance of about rho at least.
  return {static_cast<double>(others.size()) / 2, total / std::max<double>(1 - explained, rho)};
}

LookAhead::Forecast LookAhead::at(Index step) {
  const double share = static_cast<double>(lassos_.size()) / static_cast<double>(s_.cols());
  while (length(forecasts_) <= step) {
    const auto rho = static_cast<float>(rhos_[forecasts_.size()]);
    std::vector<Forecast> parts(lassos_.size());
    parallel_for(length(lassos_), [&](Index k) { parts[k] = solve(lassos_[k], rho); });
    Forecast& whole = forecasts_.emplace_back();
    for (const Forecast& part : parts) {
      whole.edges += part.edges / share;
      whole.size += part.size / share;
    }
  }
  return forecasts_[step];
}

bool LookAhead::may_fall(Index step, double edges, double drop, double most_edges) {
  const auto genes = static_cast<double>(s_.cols());
  double fall = 0;
  for (; step + 1 < length(rhos_) && edges <= most_edges; ++step) {
    const Forecast from = at(step), to = at(step + 1);
    const double gain = optimism * criterion_.samples * rhos_[step] * (to.size - from.size) -
                        criterion_.edge_cost * (to.edges - from.edges);
    fall += gain;
    if (fall > enough * drop) return true;
    edges += to.edges - from.edges;
    // Edges among close genes come at a large rho, and may thin out again. A dense network that
    // still loses at a small one is taking in chance correlations, which only grow in number.
    if (gain < 0 && rhos_[step] < 0.3 && edges > 25 * genes) break;
  }
  return false;
}

}  // namespace omicsplan
