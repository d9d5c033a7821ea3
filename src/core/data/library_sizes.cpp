#include "core/data/library_sizes.h"

#include <algorithm>
#include <limits>

namespace omicsplan {
namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();

double median_ratio(const Eigen::ArrayXf& changes) {
  std::vector<float> known;
  std::copy_if(changes.data(), changes.data() + changes.size(), std::back_inserter(known),
               [](float change) { return !std::isnan(change); });
  constexpr Index fewest_genes = 10;
  if (length(known) < fewest_genes) return missing;
  const auto middle = known.begin() + length(known) / 2;
  std::nth_element(known.begin(), middle, known.end());
  const float below = known.size() % 2 == 0 ? *std::max_element(known.begin(), middle) : *middle;
  return std::exp((static_cast<double>(below) + *middle) / 2);
}

}  // namespace

MatrixF logs_by_sample(const Columns& x, const Indices& genes) {
  MatrixF logs(length(genes), x.rows);
  parallel_ranges(length(genes), 256, [&](Index first, Index count) {
    VectorD column(x.rows);
    Eigen::ArrayXf own(x.rows);
    for (Index k = first; k < first + count; ++k) {
      x.read(genes[k], column.data());
      own = column.cast<float>().array().log();
      logs.row(k) = (column.array() > 0).select(own, missing).transpose();
    }
  });
  return logs;
}

VectorF reference_profile(const MatrixF& logs) {
  Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(logs.rows()), counts = sums;
  for (Index i = 0; i < logs.cols(); ++i) {
    const auto is_missing = logs.col(i).array().isNaN();
    sums += is_missing.select(0, logs.col(i).array());
    counts += 1 - is_missing.cast<float>();
  }
  const auto all = static_cast<float>(logs.cols());
  constexpr Index enough_genes = 30;
  const float needed = (counts == all).count() >= enough_genes ? all : 0.8F * all;
  return (counts >= needed).select(sums / counts, missing);
}

VectorD library_ratios(const MatrixF& logs, const VectorF& reference) {
  VectorD ratios(logs.cols());
  parallel_for(logs.cols(), [&](Index i) { ratios[i] = median_ratio(logs.col(i) - reference); });
  return ratios;
}

}  // namespace omicsplan
