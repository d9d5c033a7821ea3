#include "core/study/shuffles.h"

#include <algorithm>

#include "core/linalg/products.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {

MatrixF with_shuffles(const MatrixD& residuals, const MatrixD& basis, const Indices& blocks,
                      Index shuffles) {
  std::vector<Indices> members(
      blocks.empty() ? 0 : 1 + *std::max_element(blocks.begin(), blocks.end()));
  for (Index row = 0; row < length(blocks); ++row) members[blocks[row]].push_back(row);
  const Index width = residuals.cols();
  MatrixF result(residuals.rows(), width * (shuffles + 1));
  result.leftCols(width) = residuals.cast<float>();
  parallel_ranges(shuffles, 50, [&](Index first, Index count) {
    for (Index shuffle = first + 1; shuffle <= first + count; ++shuffle) {
      Random random(0, {shuffle});
      if (blocks.empty())
        result.middleCols(shuffle * width, width) = random.normal_matrix(result.rows(), width);
      for (const Indices& rows : members) {
        const Indices order = random.permutation(length(rows));
        for (Index k = 0; k < length(rows); ++k) {
          result.block(rows[k], shuffle * width, 1, width) =
              result.block(rows[order[k]], 0, 1, width);
        }
      }
    }
  });
  const MatrixF known = basis.cast<float>();
  add_product(result, known, product(known.transpose(), result), -1);
  for (Index k = 0; k < result.cols(); ++k) {
    const float norm = result.col(k).norm();
    result.col(k) *= norm > 1e-3F ? 1 / norm : 0;
  }
  return result;
}

double smallest_p_value(const std::vector<VectorD>& statistics) {
  const Index draws = statistics.front().size();
  Indices best_rank(draws, draws);
  for (const VectorD& values : statistics) {
    // A shuffle that repeats the data must tie with them, whatever the rounding.
    const double slack = 1e-5 * std::abs(values[0]);
    for (Index k = 0; k < draws; ++k) {
      best_rank[k] = std::min(best_rank[k], (values.array() >= values[k] - slack).count());
    }
  }
  const auto as_extreme = std::count_if(best_rank.begin(), best_rank.end(),
                                        [&](Index rank) { return rank <= best_rank[0]; });
  return static_cast<double>(as_extreme) / static_cast<double>(draws);
}

}  // namespace omicsplan
