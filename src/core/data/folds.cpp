#include "core/data/folds.h"

#include <algorithm>

namespace omicsplan {

Indices draw_folds(const MatrixD& response, const FamilyKind& family, const Indices& subjects,
                   Index count, Seed seed) {
  const auto subject_of = [&](Index row) { return subjects.empty() ? row : subjects[row]; };
  const Index total =
      subjects.empty() ? response.rows() : 1 + *std::max_element(subjects.begin(), subjects.end());
  Indices order = Random(seed, {-1}).permutation(total);
  if (family.stratum_column >= 0) {
    VectorD strata = VectorD::Zero(total);
    for (Index row = 0; row < response.rows(); ++row) {
      strata[subject_of(row)] =
          std::max(strata[subject_of(row)], response(row, family.stratum_column));
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return strata[a] > strata[b]; });
  }
  Indices of_subject(total), folds(response.rows());
  for (Index i = 0; i < total; ++i) of_subject[order[i]] = i % count;
  for (Index row = 0; row < response.rows(); ++row) folds[row] = of_subject[subject_of(row)];
  return folds;
}

}  // namespace omicsplan
