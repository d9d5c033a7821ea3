#include "core/penalized/working_set.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {

WorkingSet::WorkingSet(const Design& design, const Split& split)
    : design_(design), split_(split), slots_(design.variables(), -1) {}

void WorkingSet::hold_all(MatrixF gram) {
  holds_all_ = true;
  gram_ = std::move(gram);
  diagonal_ = gram_.diagonal();
  std::iota(slots_.begin(), slots_.end(), 0);
  variables_ = slots_;
}

void WorkingSet::admit(const Indices& wanted) {
  if (holds_all_) return;
  std::vector<bool> kept(variables_.size());
  for (const Index variable : wanted) {
    if (slots_[variable] >= 0) kept[slots_[variable]] = true;
  }
  const Index old_size = size();
  Indices taken;
  Index spare = 0;
  for (const Index variable : wanted) {
    if (slots_[variable] >= 0) continue;
    while (spare < old_size && kept[spare]) ++spare;
    if (spare < old_size) {
      slots_[variables_[spare]] = -1;
      variables_[spare] = variable;
      slots_[variable] = spare++;
    } else {
      slots_[variable] = size();
      variables_.push_back(variable);
    }
    taken.push_back(slots_[variable]);
  }
  if (taken.empty()) return;
  reserve(old_size);
  for (const Index slot : taken) load_column(slot);
  if (uses_gram()) update_gram(taken);
}

void WorkingSet::reweigh(std::unique_ptr<CurvatureRoot> root) {
  root_ = std::move(root);
  if (design_.x->dense() == nullptr && design_.x->is_complete() && root_->row_weights() != nullptr)
    sparse_.emplace(design_, split_, variables_, *root_->row_weights());
  if (size() == 0) return;
  for (Index slot = 0; slot < size(); ++slot) load_column(slot);
  if (!uses_gram()) return;
  auto square = gram_.topLeftCorner(size(), size());
  add_lower_outer(square.setZero(), columns_.leftCols(size()).transpose());
  mirror_lower(square);
}

Curvature WorkingSet::curvature() {
  Root* root = sparse_ ? static_cast<Root*>(&*sparse_) : this;
  return {gram_.data(), gram_.rows(), size(), diagonal_.data(), uses_gram() ? nullptr : root};
}

void WorkingSet::reserve(Index old_size) {
  if (!uses_gram()) gram_.resize(0, 0);
  if (sparse_) diagonal_.conservativeResize(size());
  if (sparse_ || size() <= columns_.cols()) return;
  const Index capacity = padded(std::min(design_.variables(), 64 + size() * 3 / 2));
  const Index height = design_.x->height() * design_.trait.links();
  memory_.resize(4 * capacity * (height + (uses_gram() ? capacity : 0)));
  MatrixF columns = large_matrix<float>(height, capacity);
  if (old_size > 0) columns.leftCols(old_size) = columns_.leftCols(old_size);
  columns_ = std::move(columns);
  diagonal_.conservativeResize(capacity);
  if (!uses_gram()) return;
  MatrixF gram = large_matrix<float>(capacity, capacity);
  gram.setZero().topLeftCorner(old_size, old_size) = gram_.topLeftCorner(old_size, old_size);
  gram_ = std::move(gram);
}

void WorkingSet::load_column(Index slot) {
  if (sparse_) {
    diagonal_[slot] = sparse_->load(slot);
    return;
  }
  const Index gene = design_.gene_of(variables_[slot]);
  float* column = &columns_(0, slot);
  root_->apply(design_.x->column(gene, split_, buffer_), split_.inverse_scale[gene],
               design_.link_of(variables_[slot]), column);
  diagonal_[slot] = kernels<float>().dot(column, column, columns_.rows());
}

void WorkingSet::update_gram(const Indices& slots) {
  const Index count = length(slots);
  MatrixF entering(count, columns_.rows());
  for (Index k = 0; k < count; ++k) entering.row(k) = columns_.col(slots[k]);
  const MatrixF rows = product(entering, columns_.leftCols(size()));
  for (Index j = 0; j < size(); ++j) {
    for (Index k = 0; k < count; ++k) gram_(slots[k], j) = gram_(j, slots[k]) = rows(k, j);
  }
}

bool whole_grams_pay(const Design& design, const std::vector<Split>& splits) {
  const Index genes = design.genes();
  if (!design.trait.family->is_quadratic() || design.trait.weighted ||
      design.x->dense() == nullptr || !design.x->is_complete() ||
      genes > std::max<Index>(design.rows(), 128) || length(splits) * genes * genes > 50'000'000) {
    return false;
  }
  // Subtraction loses the digits of a gene whose variance lies mostly in the held-out rows.
  return std::all_of(splits.begin(), splits.end(),
                     [](const Split& split) { return split.inverse_scale.maxCoeff() < 10; });
}

std::vector<MatrixF> whole_grams(const Design& design, const std::vector<Split>& splits) {
  const Index genes = design.genes();
  const MatrixF& x = *design.x->dense();
  std::vector<MatrixF> grams(splits.size());
  parallel_for(length(splits), [&](Index s) {
    grams[s] = large_matrix<float>(padded(genes), genes);
    add_lower_outer(grams[s].setZero().topRows(genes),
                    x.middleRows(splits[s].held_begin, splits[s].held_count).transpose());
  });
  MatrixF total = MatrixF::Zero(padded(genes), genes);
  if (length(splits) > 1) {
    for (const MatrixF& held : grams) total += held;
  } else {
    add_lower_outer(total.topRows(genes), x.transpose());
  }
  parallel_for(length(splits), [&](Index s) {
    const Split& split = splits[s];
    const float share = 1 / static_cast<float>(split.training_rows);
    for (Index j = 0; j < genes; ++j) {
      const Index below = genes - j;
      auto column = grams[s].col(j).segment(j, below).array();
      column = ((total.col(j).segment(j, below).array() - column) * share -
                split.center.tail(below).array() * split.center[j]) *
               split.inverse_scale.tail(below).array() * split.inverse_scale[j];
    }
    mirror_lower(grams[s].topRows(genes));
  });
  return grams;
}

}  // namespace omicsplan
