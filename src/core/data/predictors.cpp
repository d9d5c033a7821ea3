#include "core/data/predictors.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace omicsplan {

Predictors::Predictors(Input input, const Trait& trait)
    : moments(input.columns.count),
      splits(trait.splits),
      trait_(trait),
      input_(std::move(input)),
      missing_(moments.size()) {
  for (Split& split : splits) {
    split.center.resize(genes());
    split.inverse_scale.resize(genes());
  }
}

void Predictors::read_column(Index gene, double* out, VectorD& buffer) const {
  if (input_.sorted) {
    input_.columns.read(gene, out);
    return;
  }
  buffer.resize(trait_.rows());
  input_.columns.read(gene, buffer.data());
  for (const Index row : trait_.input_rows) *out++ = buffer[row];
}

void Predictors::exact_column(Index gene, Eigen::Ref<VectorD> out) const {
  VectorD buffer;
  read_column(gene, out.data(), buffer);
  out = (out.array() - moments[gene].mean) * moments[gene].inverse_sd();
  for (const int row : missing_[gene]) out[row] = 0;
}

// A missing value becomes the training rows' mean, so it adds weight but no variance.
void Predictors::scale_splits(Index gene, const std::vector<Sums>& folds) {
  Sums total;
  for (const Sums& fold : folds) {
    total = {total.missing + fold.missing, total.values + fold.values,
             total.squares + fold.squares};
  }
  for (Split& split : splits) {
    const Sums held = split.held_count > 0 ? folds[split.fold] : Sums();
    const double observed = split.training_weight - (total.missing - held.missing);
    const double sum = total.values - held.values;
    const double mean = observed > 1e-9 ? sum / observed : 0;
    const double variance = (total.squares - held.squares - sum * mean) / split.training_weight;
    split.center[gene] = static_cast<float>(mean);
    // Below this the training rows differ by no more than single precision can tell.
    split.inverse_scale[gene] = variance > 1e-11 ? 1 / std::sqrt(static_cast<float>(variance)) : 0;
  }
}

void Predictors::list_incomplete() {
  for (Index gene = 0; gene < genes(); ++gene) {
    if (!missing_[gene].empty()) incomplete_.push_back(gene);
  }
}

const float* Predictors::column(Index gene, const Split& split, VectorF& buffer) const {
  const float* stored = stored_column(gene, buffer);
  if (is_complete() || missing_[gene].empty()) return stored;
  if (stored != buffer.data()) buffer = Eigen::Map<const VectorF>(stored, height());
  for (const int row : missing_[gene]) buffer[row] = split.center[gene];
  return buffer.data();
}

float Predictors::sum_missing(Index gene, const float* values) const {
  float sum = 0;
  for (const int row : missing_[gene]) sum += values[row];
  return sum;
}

float Predictors::dot(Index gene, const Split& split, const float* values) const {
  const float stored = stored_dot(gene, values);
  return is_complete() ? stored : stored + split.center[gene] * sum_missing(gene, values);
}

void Predictors::add(const Combination<float>& genes, const Split& split, float* out, Index first,
                     Index count) const {
  add_stored(genes, out, first, count);
  if (is_complete()) return;
  for (Index k = 0; k < length(genes.which); ++k) {
    for (const int row : missing_[genes.which[k]]) {
      if (row >= first && row < first + count)
        out[row - first] += genes.weights[k] * split.center[genes.which[k]];
    }
  }
}

void Predictors::impute_products(const Split& split, const float* values, float* products) const {
  for (const Index gene : incomplete_)
    products[gene] += split.center[gene] * sum_missing(gene, values);
}

void Predictors::impute_times(const Split& split, const float* weights, float* image) const {
  for (const Index gene : incomplete_) {
    for (const int row : missing_[gene]) image[row] += weights[gene] * split.center[gene];
  }
}

}  // namespace omicsplan
