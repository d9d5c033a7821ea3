// Permutation tests of every gene against every guide.
#pragma once

#include "core/screen/expression.h"

namespace omicsplan {

struct Comparisons {
  SparseView guides;  // a column for each guide, whose entries are its cells
  Indices reference;  // each guide is compared with those of these cells that lack it
  // Genes by guides: the differences of means, and a variance that they have beyond the cells'.
  MatrixView<double> differences, added_variances;
};

// Two-sided p-values, as genes by guides.
void permutation_p_values(const Expression& expression, const Comparisons& comparisons,
                          Eigen::Ref<MatrixD> p_values);

}  // namespace omicsplan
