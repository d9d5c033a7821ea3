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
  shared_rows_ = root_->shared_rows();
  if (design_.x->dense() == nullptr && design_.x->is_complete() && root_->row_weights() != nullptr)
    sparse_.emplace(design_, split_, variables_, *root_->row_weights());
  if (size() == 0) return;
  for (Index slot = 0; slot < size(); ++slot) load_column(slot);
  if (!uses_gram()) return;
  auto square = gram_.topLeftCorner(size(), size());
  add_lower_outer(square.setZero(), columns_.topLeftCorner(own_rows_, size()).transpose());
  if (shared_rows_ > 0) {
    Indices all(size());
    std::iota(all.begin(), all.end(), 0);
    keep_within_links(all, square);
    add_lower_outer(square, columns_.bottomLeftCorner(shared_rows_, size()).transpose(), -1);
  }
  mirror_lower(square);
}

void WorkingSet::keep_within_links(const Indices& slots, Eigen::Ref<MatrixF> rows) const {
  Eigen::ArrayXi links(length(slots));
  for (Index k = 0; k < links.size(); ++k) links[k] = static_cast<int>(link_of(slots[k]));
  for (Index j = 0; j < size(); ++j)
    rows.col(j).array() *= (links == static_cast<int>(link_of(j))).cast<float>();
}

void WorkingSet::add(Index slot, float weight) {
  const float* column = &columns_(0, slot);
  if (shared_rows_ == 0)
    return kernels<float>().add_scaled(weight, column, image_.data(), own_rows_);
  kernels<float>().add_scaled(weight, column + own_rows_, image_.data(), shared_rows_);
  kernels<float>().add_scaled(weight, column, &image_[shared_rows_ + link_of(slot) * own_rows_],
                              own_rows_);
}

float WorkingSet::dot(Index slot) const {
  const float* column = &columns_(0, slot);
  if (shared_rows_ == 0) return kernels<float>().dot(column, image_.data(), own_rows_);
  return kernels<float>().dot(column, &image_[shared_rows_ + link_of(slot) * own_rows_],
                              own_rows_) -
         kernels<float>().dot(column + own_rows_, image_.data(), shared_rows_);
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
  const Index height = own_rows_ + shared_rows_;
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
  root_->apply(design_.x->column(gene, split_, buffer_), split_.inverse_scale[gene], link_of(slot),
               column);
  diagonal_[slot] = kernels<float>().dot(column, column, own_rows_) -
                    kernels<float>().dot(column + own_rows_, column + own_rows_, shared_rows_);
}

void WorkingSet::update_gram(const Indices& slots) {
  const Index count = length(slots);
  MatrixF entering(count, columns_.rows());
  for (Index k = 0; k < count; ++k) entering.row(k) = columns_.col(slots[k]);
  MatrixF rows = product(entering.leftCols(own_rows_), columns_.topLeftCorner(own_rows_, size()));
  if (shared_rows_ > 0) {
    keep_within_links(slots, rows);
    add_product(rows, entering.rightCols(shared_rows_),
                columns_.bottomLeftCorner(shared_rows_, size()), -1);
  }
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
