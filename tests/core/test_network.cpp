#include <Eigen/LU>
#include <cmath>

#include "core/network/network.h"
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
