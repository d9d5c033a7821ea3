#include "core/network/column_sweeps.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// Each batch reads W once, which is dear only beyond the cache. Fewer need more sweeps.
Index batch_count(Index genes) { return genes > 2 * large_block ? 16 : 32; }

}  // namespace

ColumnSweeps::ColumnSweeps(const Block& block, const SparseSymmetric& start)
    : block_(block),
      size_(block.size()),
      batch_size_(divide_up(size_, batch_count(size_))),
      w_(size_),
      lassos_(size_),
      slots_(size_, -1),
      supports_(batch_size_) {
  allocate();
  parallel_ranges(size_, 64, [&](Index first, Index count) {
    const Eigen::ArrayXf kept = (1 - block.half.array()).max(0.0F);
    VectorF column = VectorF::Zero(w_->padded_rows());
    for (Index j = first; j < first + count; ++j) {
      column.head(size_) = s_.col(j).array() * kept * kept[j];
      column[j] = 1;
      w_->write_column(j, column.data());
      lassos_[j].gene = j;
    }
  });
  for (const auto& [from, to, value] : start.edges) {
    lassos_[from].add(to, -value / start.diagonal[from]);
    lassos_[to].add(from, -value / start.diagonal[to]);
  }
}

void ColumnSweeps::reserve(Index gram_entries) {
  memory_.resize(4 * (size_ * size_ + w_->padded_rows() * batch_size_ + gram_entries));
}

// The block's correlations lie side by side, since each sweep reads them.
void ColumnSweeps::allocate() {
  reserve(0);
  fresh_ = large_matrix<float>(w_->padded_rows(), batch_size_);
  s_ = large_matrix<float>(size_, size_);
  parallel_ranges(size_, 64, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      for (Index i = 0; i < size_; ++i) s_(i, j) = block_.correlation(i, j);
    }
  });
}

void ColumnSweeps::suspend() {
  s_ = grams_ = fresh_ = MatrixF();
  memory_.resize(0);
  w_->pack(packed_w_.emplace(size_));
  w_.reset();
}

double ColumnSweeps::sweep(const Pace& pace) {
  if (packed_w_) {
    w_.emplace(*packed_w_);
    packed_w_.reset();
    allocate();
  }
  for (Index first = 0; first < size_; first += batch_size_) {
    Indices batch(std::min(batch_size_, size_ - first));
    std::iota(batch.begin(), batch.end(), first);
    update(batch, pace);
  }
  constexpr Index extra_rounds = 6, batches = 16;
  for (Index round = 0; round < extra_rounds; ++round) {
    const Indices slow = laggards();
    if (slow.empty()) break;
    for (Index first = 0; first < std::min(batches, length(slow)); ++first) {
      Indices batch;
      for (Index k = first; k < length(slow); k += batches) batch.push_back(slow[k]);
      update(batch, {pace.tolerance, pace.leeway, 1});
    }
  }
  float change = 0;
  for (const GeneLasso& lasso : lassos_) change = std::max(change, lasso.change);
  return change;
}

// A few nearly identical genes would take several times the sweeps of the rest.
Indices ColumnSweeps::laggards() const {
  std::vector<float> changes;
  changes.reserve(size_);
  for (const GeneLasso& lasso : lassos_) changes.push_back(lasso.change);
  const auto at_rank = [&](Index rank) {
    std::nth_element(changes.begin(), changes.begin() + rank, changes.end(), std::greater<>());
    return changes[rank];
  };
  const float least = std::max(6 * at_rank(size_ / 2), at_rank(size_ / 64));
  Indices genes;
  for (const GeneLasso& lasso : lassos_) {
    if (lasso.change > least) genes.push_back(lasso.gene);
  }
  return genes;
}

void ColumnSweeps::update(const Indices& batch, const Pace& pace) {
  for (Index k = 0; k < length(batch); ++k) slots_[batch[k]] = k;
  for (Indices open = batch; !open.empty(); open = widen(open, pace)) {
    solve_lassos(open, pace.tolerance);
    w_->multiply(products(open));
  }
  commit(batch, pace.stretch);
  for (const Index j : batch) slots_[j] = -1;
}

// Gram matrices grow as the square of the degree, so hubs take turns at the room for them.
void ColumnSweeps::solve_lassos(const Indices& genes, double tolerance) {
  const Index room = std::max<Index>(size_ * size_ / 8, 100000);
  for (Index begin = 0, end = 0; begin < length(genes); begin = end) {
    Indices starts = {0};
    for (; end < length(genes) && starts.back() < room; ++end) {
      const Index count = length(lassos_[genes[end]].others);
      starts.push_back(starts.back() + padded(count) * count);
    }
    if (grams_.size() < starts.back()) {
      reserve(starts.back());
      grams_ = MatrixF();
      grams_ = large_matrix<float>(starts.back(), 1);
    }
    std::vector<Strips::Submatrix> parts;
    for (Index k = begin; k < end; ++k) {
      parts.push_back({&lassos_[genes[k]].others, grams_.data() + starts[k - begin]});
    }
    w_->gather(parts);
    parallel_ranges(end - begin, 4, [&](Index first, Index count) {
      QuadraticSolver solver;
      for (Index k = first; k < first + count; ++k) {
        const Index j = genes[begin + k];
        lassos_[j].solve(block_, &s_(0, j), parts[k].out, solver, tolerance);
        supports_[slots_[j]] = lassos_[j].support();
      }
    });
  }
}

std::vector<Strips::Product> ColumnSweeps::products(const Indices& genes) {
  std::vector<Strips::Product> all;
  all.reserve(genes.size());
  for (const Index j : genes) all.push_back({&supports_[slots_[j]], &fresh_(0, slots_[j])});
  return all;
}

// Adds to each working set the genes whose entry has left the box. Returns the genes to solve
// again.
Indices ColumnSweeps::widen(const Indices& genes, const Pace& pace) {
  std::vector<float> worst(genes.size());
  parallel_ranges(length(genes), 16, [&](Index first, Index count) {
    Eigen::ArrayXf excess;
    for (Index k = first; k < first + count; ++k) {
      const Index j = genes[k];
      excess = (fresh_.col(slots_[j]).head(size_) - s_.col(j)).array().abs() - block_.half.array() -
               block_.half[j];
      worst[k] = lassos_[j].add_violators(excess, pace.tolerance);
    }
  });
  Indices again;
  for (Index k = 0; k < length(genes); ++k) {
    if (worst[k] > pace.leeway) again.push_back(genes[k]);
  }
  return again;
}

// Turns a gene's fresh column and its support into those of the step that is taken. Genes that move
// together would overshoot, so a step is shortened by the gene's slopes on its own batch (Baker,
// Falgout, Kolev and Yang 2011).
void ColumnSweeps::take_step(Index j, float stretch, VectorF& old) {
  auto column = fresh_.col(slots_[j]);
  Combination<float>& support = supports_[slots_[j]];
  w_->read_column(j, old.data());
  column[j] = 1;
  // Rounding can make a very narrow box diverge, and changes must still be fit to rank.
  const float change = (column - old).cwiseAbs().maxCoeff();
  lassos_[j].change = std::isnan(change) ? std::numeric_limits<float>::infinity() : change;
  lassos_[j].tidy(block_, &s_(0, j), column.data());
  float coupling = 0;
  for (Index k = 0; k < length(support.which); ++k) {
    if (slots_[support.which[k]] >= 0) coupling += std::abs(support.weights[k]);
  }
  const float share = std::min(stretch, 1.8F / (1 + coupling));
  column = old + share * (column - old);
  for (float& weight : support.weights) weight *= share;
  support.add(j, 1 - share);
}

// Among the batch, an entry is one gene's support applied to the other's new column. An edge keeps
// the value that its lasso gave it, on the side of the box.
void ColumnSweeps::commit(const Indices& batch, float stretch) {
  parallel_ranges(length(batch), 16, [&](Index first, Index count) {
    VectorF old(w_->padded_rows());
    for (Index k = first; k < first + count; ++k) take_step(batch[k], stretch, old);
  });
  w_->write_cross(batch, fresh_);
  w_->multiply_rows(products(batch), batch);
  for (const Index j : batch) {
    for (const Index i : supports_[slots_[j]].which) {
      if (slots_[i] >= 0) fresh_(i, slots_[j]) = fresh_(j, slots_[i]) = (*w_)(j, i);
    }
  }
  w_->write_square(batch, fresh_);
}

}  // namespace omicsplan
