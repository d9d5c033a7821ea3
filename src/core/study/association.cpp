#include "core/study/association.h"

#include <limits>

#include "core/linalg/products.h"
#include "core/linalg/symmetric_eigen.h"

namespace omicsplan {
namespace {

// What the basis leaves of a gene, at unit length; or zeros.
void take_rest(VectorD& values, const MatrixD& basis) {
  const auto missing = values.array().isNaN();
  const auto known = static_cast<double>(std::max<Index>(values.size() - missing.count(), 1));
  values = missing.select(missing.select(0, values).sum() / known, values).eval();
  standardize(values);
  values -= basis * (basis.transpose() * values);
  const double norm = values.norm();
  values *= norm > 1e-5 ? 1 / norm : 0;
}

}  // namespace

Association associate(const Columns& x, const Indices& rows, const MatrixD& basis,
                      const MatrixD& trait) {
  constexpr Index width = 2048;
  Association result = {MatrixD(x.count, trait.cols()), {}, {}};
  MatrixF products = MatrixF::Zero(length(rows), length(rows));
  for (Index begin = 0; begin < x.count; begin += width) {
    MatrixF block(length(rows), std::min(width, x.count - begin));
    parallel_ranges(block.cols(), 256, [&](Index first, Index count) {
      VectorD all(x.rows), values(length(rows));
      for (Index j = first; j < first + count; ++j) {
        x.read(begin + j, all.data());
        for (Index i = 0; i < length(rows); ++i) values[i] = all[rows[i]];
        take_rest(values, basis);
        block.col(j) = values.cast<float>();
        auto own = result.correlations.row(begin + j);
        own.noalias() = values.transpose() * trait;
        if (values.isZero(0)) own.setConstant(std::numeric_limits<double>::quiet_NaN());
      }
    });
    add_lower_outer(products, block);
  }
  const Index freedom = length(rows) - basis.cols();
  products *= static_cast<float>(freedom) / std::max(products.trace(), 1.0F);
  // Lowering the basis below zero sets it apart from other directions that no gene has.
  add_lower_outer(products, MatrixF(basis.cast<float>()), -1);
  const SymmetricEigen eigen(std::move(products));
  result.spectrum = eigen.values().head(freedom).cwiseMax(0);
  result.coordinates = eigen.leading_vectors(freedom).cast<double>().transpose() * trait;
  return result;
}

}  // namespace omicsplan
