#include "core/linalg/eigenpairs.h"

#include <algorithm>
#include <stdexcept>

#include "core/linalg/products.h"
#include "core/linalg/symmetric_eigen.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {
namespace {

// Makes the columns from `first` on orthonormal to all before them. A column that the others
// already span is replaced by a random one.
void orthonormalise(MatrixF& basis, Index first, Index count, Random& random) {
  const Index size = basis.rows();
  const auto remove_earlier = [&](Index j) {
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < j; ++k) {
        const float along = kernels<float>().dot(&basis(0, k), &basis(0, j), size);
        kernels<float>().add_scaled(-along, &basis(0, k), &basis(0, j), size);
      }
    }
  };
  for (Index j = first; j < first + count; ++j) {
    check_cancelled();
    const float before = basis.col(j).norm();
    remove_earlier(j);
    if (!(basis.col(j).norm() > 1e-5F * before)) {
      random.fill_normal(&basis(0, j), size);
      remove_earlier(j);
    }
    basis.col(j).normalize();
  }
}

}  // namespace

Eigenpairs leading_eigenpairs(const std::function<MatrixF(const MatrixF&)>& multiply, Index size,
                              Index count, Index depth) {
  const Index width = std::min(size, count + 4);
  const Index total = std::min(size, width * depth);
  Random random(0, {size, count});
  MatrixF basis(size, total), images(size, total);
  random.fill_normal(basis.data(), size * width);
  for (int restart = 0; restart < 20; ++restart) {
    for (Index first = 0; first < total; first += width) {
      const Index columns = std::min(width, total - first);
      if (first > 0) basis.middleCols(first, columns) = images.middleCols(first - width, columns);
      orthonormalise(basis, first, columns, random);
      images.middleCols(first, columns) = multiply(basis.middleCols(first, columns));
    }
    const SymmetricEigen ritz(product(basis.transpose(), images));
    const MatrixF leading = ritz.leading_vectors(count);
    Eigenpairs pairs = {ritz.values().head(count), product(basis, leading),
                        count < total ? ritz.values()[count] : 0};
    const VectorF values = pairs.values.cast<float>();
    const VectorF residuals =
        (product(images, leading) - pairs.vectors * values.asDiagonal()).colwise().norm();
    // Values far below the largest are lost in its rounding.
    if (!(residuals.array() > 0.05F * values.array().abs() + 1e-4F * values[0]).any()) return pairs;
    basis.leftCols(width) = product(basis, ritz.leading_vectors(width));
  }
  throw std::runtime_error("The leading eigenvectors did not converge.");
}

}  // namespace omicsplan
