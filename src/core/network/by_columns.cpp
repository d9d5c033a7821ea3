// Block coordinate ascent on the dual (Friedman, Hastie and Tibshirani 2008): each column of W in
// turn is set by a lasso of its gene on the others. Genes that are not in each other's working sets
// have independent lassos, so they are solved together in batches.
#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "core/linalg/packed_symmetric.h"
#include "core/linalg/quadratic.h"
#include "core/network/block.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {
namespace {

constexpr Index batch_size = 32;

// A gene's regression on its working set.
struct Lasso {
  Indices genes;
  std::vector<double> slopes;
  double variance = 1;
  float change = 0;
};

class ColumnSweeps {
 public:
  ColumnSweeps(const Block& block, const SparseSymmetric& start)
      : block_(block),
        size_(block.size()),
        lassos_(size_),
        in_batch_(size_, 0),
        workspaces_(batch_size) {
    allocate_w();
    gather_s();
    fresh_.resize(w_.rows(), batch_size);
    parallel_ranges(size_, 64, [&](Index first, Index count) {
      const Eigen::ArrayXf kept = (1 - block.half.array()).max(0.0F);
      for (Index j = first; j < first + count; ++j) {
        w_.col(j).head(size_) = s_.col(j).array() * kept * kept[j];
        w_(j, j) = 1;
      }
    });
    for (const auto& [from, to, value] : start.edges) {
      for (const auto& [i, j] : {std::pair(from, to), std::pair(to, from)}) {
        lassos_[j].genes.push_back(i);
        lassos_[j].slopes.push_back(-value / start.diagonal[j]);
      }
    }
  }

  // Returns the largest change in W. `momentum` is the share of each step that is taken again.
  double sweep(double tolerance, float momentum) {
    if (packed_w_) resume();
    std::deque<Index> waiting(order_.begin(), order_.end());
    std::iota(order_.begin(), order_.end(), 0);
    while (!waiting.empty()) {
      const Indices batch = take_batch(waiting);
      parallel_for(length(batch), [&](Index k) { solve_column(batch[k], k, tolerance, momentum); });
      commit(batch, momentum);
    }
    float change = 0;
    for (const Lasso& lasso : lassos_) change = std::max(change, lasso.change);
    return change;
  }

  // Frees three quarters of the memory until the next sweep.
  void suspend() {
    s_ = MatrixF();
    memory_.resize(4 * w_.size());
    packed_w_.emplace(size_);
    parallel_ranges(size_, 256, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) packed_w_->column(j) = w_.col(j).head(j + 1);
    });
    w_ = MatrixF();
    memory_.resize(0);
  }

  bool has_hub() const {
    return std::any_of(lassos_.begin(), lassos_.end(),
                       [](const Lasso& lasso) { return length(lasso.genes) > hub_degree; });
  }

  // Each edge is the mean of what its two genes' lassos say.
  SparseSymmetric precision() const {
    SparseSymmetric result = {VectorD(size_), {}};
    std::vector<Edge>& edges = result.edges;
    std::size_t most = 0;
    for (const Lasso& lasso : lassos_) most += lasso.genes.size();
    std::vector<Edge> halves;
    halves.reserve(most);
    for (Index j = 0; j < size_; ++j) {
      const Lasso& lasso = lassos_[j];
      result.diagonal[j] = 1 / lasso.variance;
      for (Index k = 0; k < length(lasso.genes); ++k) {
        if (lasso.slopes[k] == 0) continue;
        halves.push_back({std::min(j, lasso.genes[k]), std::max(j, lasso.genes[k]),
                          -lasso.slopes[k] / lasso.variance / 2});
      }
    }
    const auto key = [](const Edge& edge) { return std::pair(edge.to, edge.from); };
    std::sort(halves.begin(), halves.end(),
              [&](const Edge& a, const Edge& b) { return key(a) < key(b); });
    edges.reserve(halves.size() / 2 + size_);
    for (const Edge& half : halves) {
      if (!edges.empty() && key(edges.back()) == key(half)) {
        edges.back().value += half.value;
      } else {
        edges.push_back(half);
      }
    }
    return result;
  }

 private:
  struct Workspace {
    QuadraticSolver solver;
    std::vector<float> gram, gradient, l1, ones, zeros;
    Combination<float> support;
    Eigen::ArrayXf excess;
    std::vector<std::pair<float, Index>> violators;
  };

  void allocate_w() {
    memory_.resize(4 * padded(size_) * size_);
    w_ = large_matrix<float>(padded(size_), size_);
    w_.bottomRows(w_.rows() - size_).setZero();
  }

  // The block's correlations side by side, since each sweep reads them several times.
  void gather_s() {
    memory_.resize(4 * (w_.size() + size_ * size_));
    s_ = large_matrix<float>(size_, size_);
    parallel_ranges(size_, 64, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) {
        for (Index i = 0; i < size_; ++i) s_(i, j) = block_.correlation(i, j);
      }
    });
  }

  void resume() {
    allocate_w();
    packed_w_->unpack(w_.topRows(size_));
    packed_w_.reset();
    gather_s();
  }

  // The first waiting genes that are not in each other's working sets.
  Indices take_batch(std::deque<Index>& waiting) {
    enum : char { unmarked, member, neighbour };
    std::fill(in_batch_.begin(), in_batch_.end(), unmarked);
    Indices batch, deferred;
    while (!waiting.empty() && length(batch) < batch_size && length(deferred) < 4 * batch_size) {
      const Index j = waiting.front();
      waiting.pop_front();
      const Indices& own = lassos_[j].genes;
      if (in_batch_[j] == neighbour ||
          std::any_of(own.begin(), own.end(), [&](Index i) { return in_batch_[i] == member; })) {
        deferred.push_back(j);
        continue;
      }
      batch.push_back(j);
      in_batch_[j] = member;
      for (const Index i : own) in_batch_[i] = neighbour;
    }
    waiting.insert(waiting.begin(), deferred.begin(), deferred.end());
    for (char& state : in_batch_) state = static_cast<char>(state == member);
    return batch;
  }

  void solve_working_set(Index j, Workspace& space, double tolerance) {
    Lasso& lasso = lassos_[j];
    const Index count = length(lasso.genes);
    const Index step = padded(count);
    space.gram.resize(std::max<size_t>(space.gram.size(), step * count));
    space.gradient.assign(step, 0);
    space.l1.resize(count);
    space.ones.resize(count, 1);
    space.zeros.resize(count, 0);
    space.support.clear();
    for (Index b = 0; b < count; ++b) {
      const Index gene = lasso.genes[b];
      const float* column = &w_(0, gene);
      for (Index a = 0; a < count; ++a) space.gram[a + b * step] = column[lasso.genes[a]];
      std::fill(&space.gram[b * step] + count, &space.gram[b * step] + step, 0.0F);
      space.gradient[b] = s_(gene, j);
      space.l1[b] = block_.penalty(gene, j);
      if (lasso.slopes[b] != 0) space.support.add(b, static_cast<float>(-lasso.slopes[b]));
    }
    space.support.apply(space.gram.data(), step, space.gradient.data(), step);
    space.solver.solve({{space.gram.data(), step, count, space.ones.data()},
                        space.l1.data(),
                        space.zeros.data(),
                        lasso.slopes.data(),
                        space.gradient.data()},
                       tolerance);
    space.support.clear();
    for (Index b = 0; b < count; ++b) {
      if (lasso.slopes[b] != 0)
        space.support.add(lasso.genes[b], static_cast<float>(lasso.slopes[b]));
    }
  }

  // Lists the genes outside the working set whose entry of `column` has left the box.
  void find_violators(Index j, const Eigen::Ref<const VectorF>& column, Workspace& space,
                      double tolerance) const {
    space.violators.clear();
    space.excess = (column - s_.col(j)).array().abs() - block_.half.array();
    space.excess[j] = 0;
    for (const Index gene : lassos_[j].genes) space.excess[gene] = 0;
    const auto bound = static_cast<float>(block_.half[j] + tolerance);
    if (space.excess.maxCoeff() <= bound) return;
    for (Index i = 0; i < size_; ++i) {
      if (space.excess[i] > bound) space.violators.emplace_back(-space.excess[i], i);
    }
  }

  void solve_column(Index j, Index k, double tolerance, float momentum) {
    Lasso& lasso = lassos_[j];
    Workspace& space = workspaces_[k];
    auto column = fresh_.col(k).head(size_);
    Indices postponed;
    for (Index added = 1; added > 0;) {
      check_cancelled();
      solve_working_set(j, space, tolerance);
      space.support.apply(w_.data(), w_.rows(), fresh_.col(k).setZero().data(), w_.rows());
      find_violators(j, column, space, tolerance);
      // Among correlated genes a few of the worst violators account for most of the others.
      const Index most = std::min(length(space.violators), 24 + 2 * length(lasso.genes));
      std::partial_sort(space.violators.begin(), space.violators.begin() + most,
                        space.violators.end());
      added = 0;
      postponed.clear();
      for (Index v = 0; v < most; ++v) {
        const Index gene = space.violators[v].second;
        (in_batch_[gene] != 0 ? postponed : lasso.genes).push_back(gene);
        added += 1 - in_batch_[gene];
      }
      lasso.slopes.resize(lasso.genes.size(), 0);
    }
    tidy_working_set(j, column, postponed);
    // These grow as the square of the degree, and a whole batch of them would rival W.
    if (length(lasso.genes) > hub_degree / 3) {
      space.solver = QuadraticSolver();
      space.gram = std::vector<float>();
    }
    column[j] = 1;
    lasso.change = (column - w_.col(j).head(size_)).cwiseAbs().maxCoeff();
    if (momentum > 0) column += momentum * (column - w_.col(j).head(size_));
  }

  // Drops the genes that are well inside the box, and notes the residual variance.
  void tidy_working_set(Index j, const Eigen::Ref<const VectorF>& column,
                        const Indices& postponed) {
    Lasso& lasso = lassos_[j];
    lasso.variance = 1;
    Index kept = 0;
    for (Index k = 0; k < length(lasso.genes); ++k) {
      const Index gene = lasso.genes[k];
      const float slack = block_.penalty(gene, j) - std::abs(column[gene] - s_(gene, j));
      if (lasso.slopes[k] == 0 && slack > std::min(lasso.change, 0.01F)) continue;
      lasso.variance -= lasso.slopes[k] * column[gene];
      lasso.genes[kept] = gene;
      lasso.slopes[kept++] = lasso.slopes[k];
    }
    lasso.genes.resize(kept);
    lasso.slopes.resize(kept);
    lasso.genes.insert(lasso.genes.end(), postponed.begin(), postponed.end());
    lasso.slopes.resize(lasso.genes.size(), 0);
  }

  // The entries among the batch are set as if its columns had been solved one after another.
  void commit(const Indices& batch, float momentum) {
    const Index count = length(batch);
    for (Index later = 1; later < count; ++later) {
      const Combination<float>& support = workspaces_[later].support;
      for (Index earlier = 0; earlier < later; ++earlier) {
        float entry = 0;
        for (Index k = 0; k < length(support.which); ++k) {
          entry += support.weights[k] * fresh_(support.which[k], earlier);
        }
        entry += momentum * (entry - fresh_(batch[later], earlier));
        fresh_(batch[earlier], later) = fresh_(batch[later], earlier) = entry;
      }
    }
    parallel_ranges(size_, 512, [&](Index first, Index rows) {
      for (Index k = 0; k < count; ++k) {
        w_.col(batch[k]).segment(first, rows) = fresh_.col(k).segment(first, rows);
      }
      for (Index i = first; i < first + rows; ++i) {
        if (in_batch_[i] != 0) continue;
        for (Index k = 0; k < count; ++k) w_(batch[k], i) = fresh_(i, k);
      }
    });
  }

  const Block& block_;
  Index size_;
  // Of the next sweep. A batch cannot see the edges among its own genes, so until the working sets
  // keep neighbours apart, genes that were sorted by module would make W indefinite.
  Indices order_ = Random(0, {}).permutation(size_);
  Reservation memory_;
  MatrixF s_, w_, fresh_;
  std::optional<PackedSymmetric> packed_w_;
  std::vector<Lasso> lassos_;
  std::vector<char> in_batch_;
  std::vector<Workspace> workspaces_;
};

}  // namespace

BlockFit solve_by_columns(const Block& block, const SparseSymmetric& start) {
  constexpr int most_sweeps = 500;
  constexpr int patience = 12;
  auto sweeps = std::make_unique<ColumnSweeps>(block, start);
  double change = 0.1, least = 1, goal = network_tolerance / 5;
  for (int sweep = 1, stalled = 0;; ++sweep) {
    // Over-relaxation halves the number of sweeps, but is safe only once the steps are short.
    const float momentum = change < 0.03 && stalled < patience / 2 ? 0.5F : 0.0F;
    const double tolerance = std::max(0.02 * std::min(change, 0.1), 2e-7);
    change = std::max(sweeps->sweep(tolerance, momentum), tolerance);
    if (sweep == 2 && sweeps->has_hub()) {
      const SparseSymmetric sketch = sweeps->precision();
      if (pattern_is_cheaper(sketch)) {
        sweeps.reset();
        return solve_on_pattern(block, sketch);
      }
    }
    stalled = change < least ? 0 : stalled + 1;
    least = std::min(least, change);
    const bool last = sweep == most_sweeps || stalled == patience || !std::isfinite(change);
    if (change > goal && !last) continue;
    sweeps->suspend();
    BlockFit fit = certify(block, sweeps->precision());
    if (fit.residual <= network_tolerance || last) return fit;
    goal = change * std::max(0.5 * network_tolerance / fit.residual, 0.01);
  }
}

}  // namespace omicsplan
