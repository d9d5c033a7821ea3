#include "core/screen/summaries.h"

#include <utility>

#include "core/linalg/products.h"

namespace omicsplan {

GroupSums group_sums(const Expression& expression, const SparseView& groups) {
  const VectorD origin = expression.read({0, 1}, {0, expression.genes()}).transpose();
  const Index count = groups.columns + 1;
  const MatrixD both = expression.sum_blocks([&](Index first, MatrixD& block) {
    std::vector<std::pair<Index, Index>> members;
    for (Index group = 0; group < groups.columns; ++group) {
      groups.for_entries(group, first, first + block.rows(),
                         [&](Index cell, double) { members.emplace_back(cell - first, group); });
    }
    MatrixD part = MatrixD::Zero(2 * count, block.cols());
    for (Index gene = 0; gene < block.cols(); ++gene) {
      auto values = block.col(gene);
      values.array() -= origin[gene];
      for (const auto& [cell, group] : members) {
        part(group, gene) += values[cell];
        part(count + group, gene) += values[cell] * values[cell];
      }
      part(count - 1, gene) = values.sum();
      part(2 * count - 1, gene) = values.squaredNorm();
    }
    return part;
  });
  return {origin, both.topRows(count).transpose(), both.bottomRows(count).transpose()};
}

MatrixD basis_products(const Expression& expression, const MatrixView<double>& basis) {
  return expression.sum_blocks([&](Index first, MatrixD& block) {
    MatrixD part(basis.cols() + 1, block.cols());
    set_product(part.topRows(basis.cols()), basis.middleRows(first, block.rows()).transpose(),
                block);
    part.bottomRows(1) = block.colwise().squaredNorm();
    return part;
  });
}

}  // namespace omicsplan
