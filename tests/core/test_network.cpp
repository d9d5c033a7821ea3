#include <Eigen/LU>
#include <cmath>

#include "core/network/network.h"
#include "core/network/strips.h"
#include "helpers.h"

using namespace omicsplan;

TEST_CASE("a network meets its optimality conditions, and reweighting improves it") {
  constexpr Index genes = 120;
  constexpr double rho = 0.25;
  const MatrixD x = toy_genes(80, genes);
  with_all_kernels([&] {
    const NetworkFit fit = fit_network(columns_of(x), {{rho}, 2});
    MatrixD precision = fit.plain.precision.diagonal.asDiagonal();
    for (const auto& [i, j, value] : fit.plain.precision.edges)
      precision(i, j) = precision(j, i) = value;
    Eigen::ArrayXXd gaps = precision.inverse() - x.transpose().lazyProduct(x) / 80;
    CHECK(gaps.matrix().diagonal().cwiseAbs().maxCoeff() < 1e-3);
    gaps = (precision.array() == 0)
               .select(gaps.abs() - rho, (gaps - rho * precision.array().sign()).abs());
    gaps.matrix().diagonal().setZero();
    CHECK(gaps.maxCoeff() < 1e-3);
    CHECK(length(fit.plain.precision.edges) > genes);
    CHECK(fit.objectives.back() > fit.objectives.front());
  });
}

TEST_CASE("strips multiply and gather as the plain matrix does, also after packing") {
  constexpr Index size = 2 * strip_rows + 5;
  const MatrixF root = Random(3, {}).normal_matrix(size, size), plain = root + root.transpose();
  const Combination<float> columns = {{0, strip_rows - 1, strip_rows, size - 1}, {1, -2, 0.5, 3}};
  const Indices& which = columns.which;
  with_all_kernels([&] {
    Strips first(size);
    VectorF column = VectorF::Zero(first.padded_rows());
    for (Index j = 0; j < size; ++j) {
      column.head(size) = plain.col(j);
      first.write_column(j, column.data());
    }
    PackedSymmetric packed(size);
    first.pack(packed);
    const Strips strips(packed);
    MatrixF square(padded(length(which)), length(which));
    strips.gather({{&which, square.data()}});
    strips.multiply({{&columns, column.data()}});
    VectorF expected = VectorF::Zero(column.size());
    for (Index b = 0; b < length(which); ++b) {
      expected.head(size) += columns.weights[b] * plain.col(which[b]);
      for (Index a = b; a < length(which); ++a) CHECK(square(a, b) == plain(which[a], which[b]));
    }
    CHECK(largest_gap(column, expected) < 1e-5);
  });
}
