// A screen's cells by genes, read a block of cells at a time so that it is never dense whole.
#pragma once

#include <functional>
#include <memory>

#include "core/linalg/sparse_view.h"

namespace omicsplan {

constexpr Index block_cells = 256;

struct Range {
  Index first, count;

  Index end() const { return first + count; }
};

class Expression {
 public:
  Expression() = default;
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  virtual ~Expression() = default;

  virtual Index cells() const = 0;
  virtual Index genes() const = 0;
  virtual MatrixD read(Range cells, Range genes) const = 0;

  // Calls visit(first cell, block) for the cells in [first, first + count), in parallel.
  void for_blocks(Index first, Index count,
                  const std::function<void(Index, MatrixD&)>& visit) const;

  // The sum of what `term` gives for each block, added in a fixed order.
  MatrixD sum_blocks(const std::function<MatrixD(Index, MatrixD&)>& term) const;
};

std::unique_ptr<Expression> dense_expression(const MatrixView<double>& values);

enum class Residual { none, deviance, pearson };

// Chosen cells and genes of a sparse matrix, as they are or as residuals of counts against
// library size times the gene's share (Townes et al. 2019), less any fitted covariates.
struct SparseSource {
  SparseView matrix;
  bool genes_in_rows;
  Indices cells, genes;  // increasing
  Residual residual;
  VectorD sizes, shares;
  MatrixView<double> covariates;    // cells by covariates
  MatrixView<double> coefficients;  // covariates by genes
};

std::unique_ptr<Expression> sparse_expression(SparseSource source);

}  // namespace omicsplan
