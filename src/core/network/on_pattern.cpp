// A working-set method for networks with large hubs. Each round solves the dual on the pattern of
// the current edges, completes W, and brings in the pairs that have left the box.
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/linalg/box_minimiser.h"
#include "core/linalg/sparse_cholesky.h"
#include "core/network/block.h"
#include "core/network/pattern_dual.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

// A dense W, by the positions of the elimination that made it.
struct Completion {
  MatrixF w;
  Indices position;

  float operator()(Index i, Index j) const { return w(position[i], position[j]); }
};

// A rough start need not be positive definite, and then only its edges are of use.
Completion inverse_of(const SparseSymmetric& precision) {
  SparseCholesky factor(precision);
  if (!factor.definite) factor = SparseCholesky({VectorD::Ones(precision.size()), {}});
  return {factor.take_inverse(), factor.pattern.position};
}

// For each gene, the few pairs furthest outside the box; the value is by how much. A hub gains its
// many edges from their other ends.
std::vector<Edge> violators(const Block& block, const Completion& w, double threshold) {
  constexpr Index most = 8;
  std::vector<std::vector<Edge>> found(block.size());
  parallel_ranges(block.size(), 64, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      std::vector<Edge>& own = found[j];
      for (Index i = 0; i < block.size(); ++i) {
        const float excess = std::abs(w(i, j) - block.correlation(i, j)) - block.penalty(i, j);
        if (excess > threshold) own.push_back({i, j, excess});
      }
      if (length(own) <= most) continue;
      std::partial_sort(own.begin(), own.begin() + most, own.end(),
                        [](const Edge& a, const Edge& b) { return a.value > b.value; });
      own = std::vector<Edge>(own.begin(), own.begin() + most);
    }
  });
  std::vector<Edge> all;
  for (const auto& own : found) all.insert(all.end(), own.begin(), own.end());
  return all;
}

class Round {
 public:
  // Starts as near to `w` as the box and positive definiteness allow.
  Round(const Block& block, const std::vector<Edge>& edges, const Completion& w)
      : dual(block.size(), edges), minimiser([this](const VectorD& point, VectorD& gradient) {
          return dual.evaluate(point, gradient);
        }) {
    const Index entries = dual.pattern.entries();
    // The minimiser's vectors and history, and the core with its inverse.
    memory_.resize(128 * entries + 24 * dual.pattern.core() * dual.pattern.core());
    VectorD safe(entries);
    minimiser.lower.resize(entries);
    minimiser.upper.resize(entries);
    minimiser.point.resize(entries);
    dual.for_entries([&](Index entry, Index i, Index j) {
      minimiser.lower[entry] = block.correlation(i, j) - block.penalty(i, j);
      minimiser.upper[entry] = block.correlation(i, j) + block.penalty(i, j);
      minimiser.point[entry] = std::clamp(w(i, j), minimiser.lower[entry], minimiser.upper[entry]);
      safe[entry] = block.shrunken(i, j);
    });
    for (int halvings = 0; halvings < 60; ++halvings) {
      definite = minimiser.start();
      if (definite) break;
      minimiser.point = (minimiser.point + safe) / 2;
    }
  }

  void solve(double tolerance) {
    for (int restart = 0; restart < 20; ++restart) {
      minimiser.inverse_curvature = dual.curvature(minimiser.point).cwiseInverse();
      if (minimiser.minimise(tolerance, restart == 0 ? 10 : 100)) break;
    }
  }

  SparseSymmetric precision() const {
    std::vector<std::vector<Edge>> by_gene(dual.pattern.size());
    dual.for_entries([&](Index entry, Index i, Index j) {
      if (!minimiser.pinned(entry)) return;
      by_gene[j].push_back({std::min(i, j), std::max(i, j), -minimiser.gradient[entry]});
    });
    SparseSymmetric result = {dual.precision_diagonal(), {}};
    for (const auto& own : by_gene) result.edges.insert(result.edges.end(), own.begin(), own.end());
    return result;
  }

  PatternDual dual;
  BoxMinimiser minimiser;
  bool definite = false;  // rounding can leave no such point in a very narrow box

 private:
  Reservation memory_;
};

}  // namespace

// The weights are fitted to timings of both methods, in units of the pattern's cost.
bool pattern_is_cheaper(const SparseSymmetric& network) {
  Eigen::ArrayXd degrees = Eigen::ArrayXd::Zero(network.size());
  for (const Edge& edge : network.edges) {
    ++degrees[edge.from];
    ++degrees[edge.to];
  }
  if (degrees.maxCoeff() < hub_degree / 2.0) return false;
  const auto size = static_cast<double>(network.size());
  // A hub's lasso has a Gram matrix of its degree squared, and takes more steps as that grows.
  const double by_columns =
      degrees.sum() * size / 2 + (degrees.square() * (4 + degrees / 250)).sum();
  return PatternDual(network.size(), network.edges).pattern.cost < by_columns;
}

BlockFit solve_on_pattern(const Block& block, const SparseSymmetric& start) {
  constexpr int most_rounds = 60;
  Completion w = inverse_of(start);
  Reservation completion(4 * w.w.size());
  std::vector<Edge> edges = start.edges;
  std::unique_ptr<Round> round;
  double final_tolerance = 1e-6;
  for (int count = 0;; ++count) {
    const std::vector<Edge> entering = violators(block, w, network_tolerance / 2);
    if (round && (entering.empty() || count >= most_rounds)) {
      w = {};
      completion.resize(0);
      round->solve(final_tolerance);
      BlockFit fit = certify(block, round->precision());
      if (fit.residual <= network_tolerance || final_tolerance < 2e-9) return fit;
      // Dropping the gradient's small entries to get exact zeros magnifies what error is left, and
      // the tighter solution may have pushed new pairs out of the box.
      final_tolerance /= 10;
    } else {
      double worst = 0;
      for (const Edge& edge : entering) worst = std::max(worst, edge.value);
      edges.insert(edges.end(), entering.begin(), entering.end());
      round.reset();
      round = std::make_unique<Round>(block, edges, w);
      w = {};
      if (!round->definite) return certify(block, start);
      round->solve(std::clamp(0.02 * worst, 3e-6, 3e-3));
      // Late in the search no edge is dropped, so that none can leave and return for ever.
      if (worst > 0.003 && count < most_rounds / 3) edges = round->precision().edges;
    }
    completion.resize(4 * block.size() * block.size());
    w = {round->dual.completion(round->minimiser.point), round->dual.pattern.position};
  }
}

}  // namespace omicsplan
