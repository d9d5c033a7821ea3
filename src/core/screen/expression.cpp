#include "core/screen/expression.h"

#include <cmath>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

class DenseExpression : public Expression {
 public:
  explicit DenseExpression(const MatrixView<double>& values) : values_(values) {}

  Index cells() const override { return values_.rows(); }
  Index genes() const override { return values_.cols(); }
  MatrixD read(Range cells, Range genes) const override {
    return values_.block(cells.first, genes.first, cells.count, genes.count);
  }

 private:
  MatrixView<double> values_;
};

Indices positions_of(const Indices& chosen, Index total) {
  Indices positions(total, -1);
  for (Index k = 0; k < length(chosen); ++k) positions[chosen[k]] = k;
  return positions;
}

class SparseExpression : public Expression {
 public:
  explicit SparseExpression(SparseSource source)
      : source_(std::move(source)),
        position_of_row_(positions_of(source_.genes_in_rows ? source_.genes : source_.cells,
                                      source_.matrix.rows)),
        at_zero_(VectorD::Zero(genes())) {
    if (source_.residual == Residual::none) return;
    for (Index gene = 0; gene < genes(); ++gene)
      at_zero_[gene] = residual(0, 1, source_.shares[gene]);
  }

  Index cells() const override { return length(source_.cells); }
  Index genes() const override { return length(source_.genes); }

  MatrixD read(Range cells, Range genes) const override {
    MatrixD block = large_matrix<double>(cells.count, genes.count);
    const bool plain = source_.residual == Residual::none;
    // At a zero count either residual is the root of the library size times a number for the gene.
    const VectorD roots = plain ? VectorD::Zero(cells.count).eval()
                                : source_.sizes.segment(cells.first, cells.count).cwiseSqrt();
    for (Index k = 0; k < genes.count; ++k) block.col(k) = at_zero_[genes.first + k] * roots;
    for_nonzeros(cells, genes, [&](Index cell, Index gene, double value) {
      block(cell - cells.first, gene - genes.first) =
          plain ? value : residual(value, source_.sizes[cell], source_.shares[gene]);
    });
    if (source_.coefficients.rows() > 0) {
      add_product(block, source_.covariates.middleRows(cells.first, cells.count),
                  source_.coefficients.middleCols(genes.first, genes.count), -1);
    }
    return block;
  }

 private:
  template <class Visit>
  void for_nonzeros(Range cells, Range genes, Visit visit) const {
    if (source_.genes_in_rows) {
      for_stored(source_.cells, cells, source_.genes, genes, visit);
    } else {
      for_stored(source_.genes, genes, source_.cells, cells,
                 [&](Index gene, Index cell, double value) { visit(cell, gene, value); });
    }
  }

  // Calls visit(column, row, value), with both counted among the chosen ones.
  template <class Visit>
  void for_stored(const Indices& chosen_columns, Range columns, const Indices& chosen_rows,
                  Range rows, Visit visit) const {
    const Index top = chosen_rows[rows.first], end = chosen_rows[rows.end() - 1] + 1;
    for (Index column = columns.first; column < columns.end(); ++column) {
      source_.matrix.for_entries(chosen_columns[column], top, end, [&](Index row, double value) {
        if (position_of_row_[row] >= 0) visit(column, position_of_row_[row], value);
      });
    }
  }

  double residual(double count, double size, double share) const {
    const double expected = size * share;
    // Corrected counts can be so near zero that the product underflows.
    if (expected <= 0 || share >= 1) return 0;
    if (source_.residual == Residual::pearson) {
      return (count - expected) / std::sqrt(expected * (1 - share));
    }
    const double own = count > 0 ? count * std::log(count / expected) : 0;
    const double rest =
        size > count ? (size - count) * std::log((size - count) / (size - expected)) : 0;
    return std::copysign(std::sqrt(std::max(0.0, 2 * (own + rest))), count - expected);
  }

  SparseSource source_;
  Indices position_of_row_;
  VectorD at_zero_;
};

}  // namespace

void Expression::for_blocks(Index first, Index count,
                            const std::function<void(Index, MatrixD&)>& visit) const {
  parallel_ranges(count, block_cells, [&](Index offset, Index rows) {
    MatrixD block = read({first + offset, rows}, {0, genes()});
    visit(first + offset, block);
  });
}

MatrixD Expression::sum_blocks(const std::function<MatrixD(Index, MatrixD&)>& term) const {
  constexpr Index wave = 16 * block_cells;
  Progress progress(static_cast<double>(cells()));
  MatrixD total;
  for (Index first = 0; first < cells(); first += wave) {
    const Index count = std::min(wave, cells() - first);
    std::vector<MatrixD> terms(divide_up(count, block_cells));
    for_blocks(first, count, [&](Index cell, MatrixD& block) {
      terms[(cell - first) / block_cells] = term(cell, block);
    });
    if (first == 0) total.setZero(terms[0].rows(), terms[0].cols());
    for (const MatrixD& part : terms) total += part;
    progress.advance(count);
  }
  return total;
}

std::unique_ptr<Expression> dense_expression(const MatrixView<double>& values) {
  return std::make_unique<DenseExpression>(values);
}

std::unique_ptr<Expression> sparse_expression(SparseSource source) {
  return std::make_unique<SparseExpression>(std::move(source));
}

}  // namespace omicsplan
