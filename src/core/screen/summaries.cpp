#include "core/screen/summaries.h"

#include <algorithm>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

struct Member {
  int cell, group;
  double weight;
};

// The last row is for all cells.
void add_to_groups(const MatrixD& block, const std::vector<Member>& members, MatrixD& sums,
                   MatrixD& squares) {
  const Index all = sums.rows() - 1;
  for (Index gene = 0; gene < block.cols(); ++gene) {
    const auto values = block.col(gene);
    for (const auto& [cell, group, weight] : members) {
      sums(group, gene) += weight * values[cell];
      squares(group, gene) += weight * values[cell] * values[cell];
    }
    sums(all, gene) += values.sum();
    squares(all, gene) += values.squaredNorm();
  }
}

}  // namespace

// Each task takes a few genes through all cells, so no partial sum has a row for every group.
GroupSums group_sums(const Expression& expression, const SparseView& groups) {
  std::vector<std::vector<Member>> members(divide_up(expression.cells(), block_cells));
  for (int group = 0; group < groups.columns; ++group) {
    groups.for_entries(group, 0, groups.rows, [&](Index cell, double weight) {
      members[cell / block_cells].push_back({static_cast<int>(cell % block_cells), group, weight});
    });
  }
  const Index genes = expression.genes(), all = groups.columns;
  GroupSums result = {expression.read({0, 1}, {0, genes}).transpose(), MatrixD(genes, all + 1),
                      MatrixD(genes, all + 1)};
  Progress progress(static_cast<double>(genes));
  const Index run = std::clamp<Index>(divide_up(genes, 4), 16, 256);
  parallel_ranges(genes, run, [&](Index first, Index count) {
    MatrixD sums = MatrixD::Zero(all + 1, count), squares = sums;
    for (Index top = 0; top < expression.cells(); top += block_cells) {
      check_cancelled();
      MatrixD block =
          expression.read({top, std::min(block_cells, expression.cells() - top)}, {first, count});
      block.rowwise() -= result.origin.segment(first, count).transpose();
      add_to_groups(block, members[top / block_cells], sums, squares);
    }
    result.sums.middleRows(first, count) = sums.transpose();
    result.squares.middleRows(first, count) = squares.transpose();
    progress.advance(count);
  });
  return result;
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
