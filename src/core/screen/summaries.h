// Sums over the cells of a screen, each in one pass.
#pragma once

#include "core/screen/expression.h"

namespace omicsplan {

// Sums of each gene's deviations from its value in the first cell, and of their squares. About that
// origin no digits cancel, and a constant gene gives exact zeros.
struct GroupSums {
  VectorD origin;
  MatrixD sums, squares;  // genes by groups, then all cells
};

// `groups` has a column for each group, whose entries weigh its cells.
GroupSums group_sums(const Expression& expression, const SparseView& groups);

// The products of each gene with the columns of `basis`, and in a last row with itself.
MatrixD basis_products(const Expression& expression, const MatrixView<double>& basis);

}  // namespace omicsplan
