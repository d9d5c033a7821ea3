#include "core/pcr/components.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

Components::Components(const Design& design, const Split& split) : design_(design), split_(split) {
  const Index training = split.training_rows;
  if (split.held_count > 0) {
    rescaled_ = large_matrix<float>(design.rows(), design.genes());
    parallel_ranges(design.genes(), 256, [&](Index first, Index count) {
      for (Index gene = first; gene < first + count; ++gene) {
        auto column = rescaled_.col(gene);
        column = (design.x.col(gene).head(design.rows()).array() - split.center[gene]) *
                 split.inverse_scale[gene];
        float* held = column.data() + split.held_begin;
        std::rotate(held, held + split.held_count, column.data() + column.size());
      }
    });
  }
  const auto rows = genes().topRows(training);
  eigen_ = symmetric_eigenpairs(by_rows() ? gram(rows.transpose()) : gram(rows));
  if (by_rows()) {
    held_products_ = product(genes().middleRows(training, split.held_count), rows.transpose());
  }
}

Index Components::count_for(double share) const {
  const VectorD& values = eigen_.values;
  const double needed = share * values.cwiseMax(0).sum();
  double explained = values[0];
  Index count = 1;
  // Eigenvalues under a millionth of the largest are rounding.
  while (explained < needed && count < values.size() && values[count] > 1e-6 * values[0]) {
    explained += values[count++];
  }
  return count;
}

// The edge of the Marchenko-Pastur law.
Index Components::count_above_noise() const {
  const double edge = std::sqrt(static_cast<double>(split_.training_rows)) +
                      std::sqrt(static_cast<double>(design_.genes()));
  return (eigen_.values.array() > edge * edge).count();
}

VectorF Components::inverse_singular_values(Index count) const {
  return eigen_.values.head(count).cwiseMax(1e-12).cwiseSqrt().cwiseInverse().cast<float>();
}

MatrixF Components::scores(Index count) const {
  const auto vectors = eigen_.vectors.leftCols(count);
  MatrixF scores(design_.rows(), count);
  if (by_rows()) {
    const VectorF inverse = inverse_singular_values(count);
    scores.topRows(split_.training_rows) = vectors * inverse.cwiseInverse().asDiagonal();
    scores.bottomRows(split_.held_count) = product(held_products_, vectors) * inverse.asDiagonal();
  } else {
    set_product(scores, genes().topRows(design_.rows()), vectors);
  }
  for (Index k = 0; k < count; ++k) {
    float* column = &scores(0, k);
    std::rotate(column + split_.held_begin, column + split_.training_rows, column + scores.rows());
  }
  return scores;
}

MatrixF Components::on_genes(const MatrixF& weights) const {
  const auto vectors = eigen_.vectors.leftCols(weights.rows());
  if (!by_rows()) return product(vectors, weights);
  const MatrixF scaled = inverse_singular_values(weights.rows()).asDiagonal() * weights;
  return product(genes().topRows(split_.training_rows).transpose(), product(vectors, scaled));
}

}  // namespace omicsplan
