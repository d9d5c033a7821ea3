#include "core/data/trait.h"

#include <algorithm>
#include <numeric>

namespace omicsplan {

Trait::Trait(const FamilyKind& kind, const Response& response, const Indices& folds)
    : input_rows(response.values.rows()),
      weights(VectorD::Ones(response.values.rows())),
      weighted(response.weights.size() > 0) {
  std::iota(input_rows.begin(), input_rows.end(), 0);
  if (!folds.empty()) {
    std::stable_sort(input_rows.begin(), input_rows.end(),
                     [&](Index a, Index b) { return folds[a] < folds[b]; });
  }
  Response sorted = response;
  for (Index i = 0; i < rows(); ++i) {
    sorted.values.row(i) = response.values.row(input_rows[i]);
    if (weighted) weights[i] = response.weights[input_rows[i]];
    if (sorted.offsets.size() > 0) sorted.offsets.row(i) = response.offsets.row(input_rows[i]);
    if (!sorted.strata.empty()) sorted.strata[i] = response.strata[input_rows[i]];
  }
  weights /= weights.mean();
  sorted.weights = weights;
  family = kind.make(std::move(sorted));

  const auto add_split = [&](Index begin, Index count) {
    const double kept = weights.head(begin).sum() + weights.tail(rows() - begin - count).sum();
    Split& split = splits.emplace_back(Split{length(splits), begin, count, rows() - count, kept});
    split.ridge_unit = family->ridge_unit(shares(split));
  };
  for (Index begin = 0, i = 1; i <= length(folds); ++i) {
    if (i < rows() && folds[input_rows[i]] == folds[input_rows[begin]]) continue;
    add_split(begin, i - begin);
    begin = i;
  }
  add_split(rows(), 0);
}

Column<double> Trait::shares(const Split& split) const {
  Column<double> share = Column<double>::Zero(padded(rows()));
  share.head(rows()) = weights / split.training_weight;
  share.segment(split.held_begin, split.held_count).setZero();
  return share;
}

}  // namespace omicsplan
