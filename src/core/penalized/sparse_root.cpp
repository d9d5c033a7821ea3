#include "core/penalized/sparse_root.h"

#include <algorithm>

namespace omicsplan {

SparseRoot::SparseRoot(const Design& design, const Split& split, const Indices& genes,
                       const Column<float>& weights)
    : x_(*design.x),
      split_(split),
      genes_(genes),
      weights_(weights),
      total_weight_(weights.cast<double>().sum()),
      image_(weights.size()) {}

float SparseRoot::load(Index slot) {
  double sum = 0, squares = 0;
  for (const auto& [row, value] : x_.entries(genes_[slot])) {
    sum += double{weights_[row]} * value;
    squares += double{weights_[row]} * value * value;
  }
  means_.resize(genes_.size());
  means_[slot] = sum / total_weight_;
  const double scale = split_.inverse_scale[genes_[slot]];
  return static_cast<float>(std::max(squares - sum * means_[slot], 0.0) * scale * scale);
}

void SparseRoot::clear() {
  image_.setZero();
  image_sum_ = 0;
}

void SparseRoot::add(Index slot, float weight) {
  weight *= split_.inverse_scale[genes_[slot]];
  float* image = image_.data();
  const float* weights = weights_.data();
  for (const auto [row, value] : x_.entries(genes_[slot]))
    image[row] += weight * value * weights[row];
  image_sum_ += weight * means_[slot] * total_weight_;
}

float SparseRoot::dot(Index slot) const {
  const double along = x_.dot(genes_[slot], split_, image_.data()) - means_[slot] * image_sum_;
  return static_cast<float>(along) * split_.inverse_scale[genes_[slot]];
}

}  // namespace omicsplan
