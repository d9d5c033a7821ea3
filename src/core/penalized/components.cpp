#include "core/penalized/components.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

MatrixF rescale_fold(const Design& design, const Split& split) {
  const Predictors& x = *design.x;
  if (split.held_count == 0 && x.dense() != nullptr && design.excluded.empty() &&
      (design.factors.array() == 1).all())
    return {};
  MatrixF rescaled = large_matrix<float>(design.rows(), design.genes());
  parallel_ranges(design.genes(), 256, [&](Index first, Index count) {
    VectorF buffer;
    for (Index gene = first; gene < first + count; ++gene) {
      auto column = rescaled.col(gene);
      const Eigen::Map<const Column<float>> values(x.column(gene, split, buffer), design.rows());
      column = (values - split.center[gene]) *
               (design.factors[gene] > 0 ? split.inverse_scale[gene] : 0);
      float* held = column.data() + split.held_begin;
      std::rotate(held, held + split.held_count, column.data() + column.size());
    }
  });
  return rescaled;
}

}  // namespace

void copy_genes(const Design& design, const Split& split, const Indices& genes,
                Eigen::Ref<MatrixF> out) {
  VectorF buffer;
  for (Index k = 0; k < length(genes); ++k) {
    const Eigen::Map<const Column<float>> values(design.x->column(genes[k], split, buffer),
                                                 design.rows());
    out.col(k) = (values - split.center[genes[k]]) * split.inverse_scale[genes[k]];
  }
}

Components::Components(const Design& design, const Split& split)
    : design_(design),
      split_(split),
      rescaled_(rescale_fold(design, split)),
      eigen_(smaller_gram()) {}

MatrixF Components::smaller_gram() const {
  const auto rows = genes().topRows(split_.training_rows);
  return by_rows() ? gram(rows.transpose()) : gram(rows);
}

Index Components::count_for(double share, double floor) const {
  const VectorD values = eigen_.values();
  const double needed = share * values.cwiseMax(0).sum();
  double explained = values[0];
  Index count = 1;
  while (explained < needed && count < values.size() && values[count] > floor * values[0]) {
    explained += values[count++];
  }
  return count;
}

// The edge of the Marchenko-Pastur law.
Index Components::count_above_noise() const {
  const double edge = std::sqrt(static_cast<double>(split_.training_rows)) +
                      std::sqrt(static_cast<double>(design_.genes()));
  return (eigen_.values().array() > edge * edge).count();
}

void Components::keep(Index count) {
  vectors_ = eigen_.leading_vectors(count);
  singular_values_ = eigen_.values().head(count).cwiseMax(1e-12).cwiseSqrt().cast<float>();
}

MatrixF Components::scores() const {
  const Index training = split_.training_rows;
  MatrixF scores(design_.rows(), vectors_.cols());
  if (by_rows()) {
    const MatrixF held_products = product(genes().middleRows(training, split_.held_count),
                                          genes().topRows(training).transpose());
    scores.topRows(training) = vectors_ * singular_values_.asDiagonal();
    scores.bottomRows(split_.held_count) =
        product(held_products, vectors_) * singular_values_.cwiseInverse().asDiagonal();
  } else {
    set_product(scores, genes().topRows(design_.rows()), vectors_);
  }
  for (Index k = 0; k < scores.cols(); ++k) {
    float* column = &scores(0, k);
    std::rotate(column + split_.held_begin, column + training, column + scores.rows());
  }
  return scores;
}

MatrixF Components::on_genes(const MatrixF& weights) const {
  if (!by_rows()) {
    MatrixF result = product(vectors_, weights);
    // An eigenvector leaves rounding on a gene of zeros.
    for (const Index gene : design_.excluded) result.row(gene).setZero();
    return result;
  }
  const MatrixF scaled = singular_values_.cwiseInverse().asDiagonal() * weights;
  return product(genes().topRows(split_.training_rows).transpose(), product(vectors_, scaled));
}

}  // namespace omicsplan
