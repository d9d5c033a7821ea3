#include "core/gsfa/screen_data.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/eigen_modules.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/standardize.h"
#include "core/parallel.h"
#include "core/screen/summaries.h"

namespace omicsplan {

ScreenData::ScreenData(const Expression& expression, const SparseView& design, bool standardise,
                       Route route)
    : expression_(expression), design_(design) {
  if (standardise) {
    find_moments();
  } else {
    kept.resize(expression.genes());
    std::iota(kept.begin(), kept.end(), 0);
    means.setZero(genes());
    sds.setOnes(genes());
  }
  const Index columns = terms() + genes();
  if (route == Route::cross_product || (route == Route::automatic && cells() > 1.25 * columns)) {
    root = cross_product_root();
  } else {
    root = large_matrix<float>(cells(), columns);
    read(0, root);
  }
  design_gram = gram(MatrixD(root.leftCols(terms()).cast<double>()));
  term_sums = product(y().transpose(), root.leftCols(terms()));
  find_overlaps();
  sums_of_squares.resize(genes());
  for (Index j = 0; j < genes(); ++j) {
    sums_of_squares[j] = static_cast<float>(y().col(j).cast<double>().squaredNorm());
  }
}

ScreenData::ScreenData(const Expression& expression, const SparseView& design, GeneScale scale)
    : GeneScale(std::move(scale)),
      term_sums(genes(), design.columns),
      expression_(expression),
      design_(design) {
  const Eigen::Map<const Eigen::SparseMatrix<double>> g(
      design.rows, terms(), design.starts[terms()], design.starts, design.indices, design.values);
  design_gram = g.transpose() * g;
  const VectorD weights = g.transpose() * VectorD::Ones(cells());
  const GroupSums totals = group_sums(expression, design);
  for (Index j = 0; j < genes(); ++j) {
    const auto sums = totals.sums.row(kept[j]).head(terms()).transpose();
    term_sums.row(j) =
        ((sums + (totals.origin[kept[j]] - means[j]) * weights) / sds[j]).cast<float>();
  }
  find_overlaps();
}

void ScreenData::find_overlaps() {
  overlaps.resize(terms());
  for (Index m = 0; m < terms(); ++m) {
    for (Index other = 0; other < terms(); ++other) {
      // Guides that share no cell overlap only by the rounding in the root.
      const double floor = 1e-6 * std::sqrt(design_gram(m, m) * design_gram(other, other));
      if (other != m && std::abs(design_gram(other, m)) > floor) {
        overlaps[m].add(other, static_cast<float>(-design_gram(other, m)));
      }
    }
  }
}

void ScreenData::find_moments() {
  const GroupSums totals = group_sums(expression_, {cells(), 0, nullptr, nullptr, nullptr});
  const Eigen::ArrayXd shift = totals.sums / static_cast<double>(cells());
  const Eigen::ArrayXd sd =
      (totals.squares.array() / static_cast<double>(cells()) - shift.square()).max(0).sqrt();
  means.resize(sd.size());
  sds.resize(sd.size());
  for (Index j = 0; j < sd.size(); ++j) {
    const double mean = totals.origin[j] + shift[j];
    if (is_constant(mean, sd[j])) continue;
    means[genes()] = mean;
    sds[genes()] = sd[j];
    kept.push_back(j);
  }
  means.conservativeResize(genes());
  sds.conservativeResize(genes());
}

void ScreenData::fill(Index first, const MatrixD& block, Eigen::Ref<MatrixF> rows) const {
  rows.leftCols(terms()).setZero();
  for (Index m = 0; m < terms(); ++m) {
    design_.for_entries(m, first, first + block.rows(), [&](Index cell, double value) {
      rows(cell - first, m) = static_cast<float>(value);
    });
  }
  for (Index j = 0; j < genes(); ++j) {
    rows.col(terms() + j) = ((block.col(kept[j]).array() - means[j]) * (1 / sds[j])).cast<float>();
  }
}

void ScreenData::read(Index first, Eigen::Ref<MatrixF> rows) const {
  expression_.for_blocks(first, rows.rows(), [&](Index cell, MatrixD& block) {
    fill(cell, block, rows.middleRows(cell - first, block.rows()));
  });
}

// Each wave's product is in single precision, and their sum in double.
MatrixF ScreenData::cross_product_root() const {
  constexpr Index wave = 8 * 1024 + 16;
  const Index columns = terms() + genes();
  MatrixD total = MatrixD::Zero(columns, columns);
  MatrixF rows = large_matrix<float>(std::min(wave, cells()), columns);
  MatrixF part = large_matrix<float>(columns, columns);
  Progress progress(static_cast<double>(cells()));
  for (Index first = 0; first < cells(); first += wave) {
    const auto used = rows.topRows(std::min(wave, cells() - first));
    read(first, used);
    add_lower_outer(part.setZero(), used.transpose());
    for (Index j = 0; j < columns; ++j) {
      total.col(j).tail(columns - j) += part.col(j).tail(columns - j).cast<double>();
    }
    progress.advance(used.rows());
  }
  factor_semidefinite(total);
  return total.transpose().cast<float>();
}

MatrixF ScreenData::apply(const MatrixF& map) const {
  if (root.rows() == cells()) return product(root, map);
  MatrixF result(cells(), map.cols());
  expression_.for_blocks(0, cells(), [&](Index first, MatrixD& block) {
    MatrixF rows(block.rows(), map.rows());
    fill(first, block, rows);
    set_product(result.middleRows(first, rows.rows()), rows, map);
  });
  return result;
}

}  // namespace omicsplan
