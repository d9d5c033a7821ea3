#include "core/study/association.h"

#include <limits>

#include "core/linalg/products.h"
#include "core/linalg/symmetric_eigen.h"
#include "core/study/shuffles.h"

namespace omicsplan {
namespace {

// Each unit's mean of a gene, less what the basis explains, at unit length; or zeros.
void take_rest(const VectorD& gene, const AssociationDesign& design, VectorD& counts,
               VectorD& values) {
  values.setZero();
  counts.setZero();
  for (Index i = 0; i < gene.size(); ++i) {
    if (std::isnan(gene[i])) continue;
    values[design.units[i]] += gene[i];
    counts[design.units[i]] += 1;
  }
  const double mean = values.sum() / std::max(counts.sum(), 1.0);
  values = (counts.array() > 0).select(values.array() / counts.array(), mean).eval();
  standardize(values);
  values -= design.basis * (design.basis.transpose() * values);
  const double norm = values.norm();
  values *= norm > 1e-5 ? 1 / norm : 0;
}

// Raises `largest`, for each shuffle, to the squared correlation of any of the `genes`.
void note_largest(const MatrixF& genes, const MatrixF& traits, VectorD& largest) {
  const Index width = traits.cols() / largest.size();
  parallel_ranges(largest.size(), 100, [&](Index first, Index count) {
    const MatrixF products =
        product(genes.transpose(), traits.middleCols(first * width, count * width));
    Eigen::ArrayXf squares(genes.cols());
    for (Index s = 0; s < count; ++s) {
      squares = products.col(s * width).array().square();
      for (Index k = 1; k < width; ++k) squares += products.col(s * width + k).array().square();
      largest[first + s] = std::max<double>(largest[first + s], squares.maxCoeff());
    }
  });
}

// Heritabilities by shuffles. Along an eigenvector of value d, the variance is h d + 1 - h.
MatrixD likelihoods(const VectorD& spectrum, const MatrixF& coordinates, Index shuffles,
                    const VectorD& heritabilities) {
  const Eigen::ArrayXXd variances =
      (heritabilities * (spectrum.array() - 1).matrix().transpose()).array() + 1;
  const MatrixF precisions = variances.inverse().cast<float>();
  const MatrixF squares = coordinates.array().square();
  const Eigen::ArrayXXd logs = product(precisions, squares).cast<double>().array().max(1e-30).log();
  const Index width = coordinates.cols() / shuffles;
  const VectorD spread = static_cast<double>(width) * variances.log().rowwise().sum();
  MatrixD result(heritabilities.size(), shuffles);
  for (Index s = 0; s < shuffles; ++s) {
    const VectorD misfit = logs.middleCols(s * width, width).rowwise().sum();
    result.col(s) = -(spread + static_cast<double>(spectrum.size()) * misfit) / 2;
  }
  return result;
}

VectorD log_column_means(const MatrixD& logs) {
  const Eigen::RowVectorXd most = logs.colwise().maxCoeff();
  return (most.array() + (logs.rowwise() - most).array().exp().colwise().mean().log()).transpose();
}

}  // namespace

Association associate(const Columns& x, const AssociationDesign& design) {
  constexpr Index width = 2048;
  // The test's cost grows with the trait's columns, of which the first matter most.
  constexpr Index tested_columns = 6;
  const MatrixD& trait = design.trait;
  const Index units = trait.rows(), draws = design.shuffles + 1;
  const MatrixF traits = with_shuffles(trait.leftCols(std::min(trait.cols(), tested_columns)),
                                       design.basis, design.blocks, design.shuffles);
  Association result = {MatrixD(x.count, trait.cols()), {}, {}, 1};
  MatrixF products = MatrixF::Zero(units, units);
  VectorD largest = VectorD::Zero(draws);
  for (Index begin = 0; begin < x.count; begin += width) {
    MatrixF block(units, std::min(width, x.count - begin));
    parallel_ranges(block.cols(), 256, [&](Index first, Index count) {
      VectorD gene(x.rows), counts(units), values(units);
      for (Index j = first; j < first + count; ++j) {
        x.read(begin + j, gene.data());
        take_rest(gene, design, counts, values);
        block.col(j) = values.cast<float>();
        auto own = result.correlations.row(begin + j);
        own.noalias() = values.transpose() * trait;
        if (values.isZero(0)) own.setConstant(std::numeric_limits<double>::quiet_NaN());
      }
    });
    add_lower_outer(products, block);
    note_largest(block, traits, largest);
  }
  const Index freedom = units - design.basis.cols();
  products *= static_cast<float>(freedom) / std::max(products.trace(), 1.0F);
  // Lowering the basis below zero sets it apart from other directions that no gene has.
  add_lower_outer(products, MatrixF(design.basis.cast<float>()), -1);
  const SymmetricEigen eigen(std::move(products));
  result.spectrum = eigen.values().head(freedom).cwiseMax(0);
  const MatrixF vectors = eigen.leading_vectors(freedom);
  const MatrixD logs = likelihoods(result.spectrum, product(vectors.transpose(), traits), draws,
                                   design.heritabilities);
  result.likelihood = logs.col(0);
  result.p_value = smallest_p_value({log_column_means(logs), largest});
  return result;
}

}  // namespace omicsplan
