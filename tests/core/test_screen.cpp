#include <cmath>
#include <numeric>

#include "core/gsfa/gsfa.h"
#include "core/screen/permutation.h"
#include "helpers.h"

using namespace omicsplan;

namespace {

constexpr int cells = 600, with_guide = 150, genes = 40;

// The first cells have a guide. It shifts a factor that the first ten genes load on, and acts on
// the last gene directly.
struct ToyScreen {
  ToyScreen()
      : y(Random(4, {}).normal_matrix(cells, genes).cast<double>()), rows(with_guide + cells) {
    VectorD factor = Random(5, {}).normal_matrix(cells, 1).cast<double>();
    factor.head(with_guide).array() += 1;
    y.leftCols(10).colwise() += factor;
    y.col(genes - 1).head(with_guide).array() -= 1.5;
    std::iota(rows.begin(), rows.begin() + with_guide, 0);
    std::iota(rows.begin() + with_guide, rows.end(), 0);
  }

  // The guide, and then a constant.
  SparseView design(Index terms) const {
    return {cells, terms, starts.data(), rows.data(), ones.data()};
  }
  std::unique_ptr<Expression> expression() const {
    return dense_expression({y.data(), cells, genes});
  }
  VectorD differences() const {
    return y.topRows(with_guide).colwise().mean() -
           y.bottomRows(cells - with_guide).colwise().mean();
  }

  MatrixD y;
  std::vector<int> rows, starts = {0, with_guide, with_guide + cells};
  std::vector<double> ones = std::vector<double>(with_guide + cells, 1);
};

}  // namespace

TEST_CASE("GSFA finds an effect through a factor and a direct one, and no other") {
  const ToyScreen screen;
  const MatrixD zeros = MatrixD::Zero(genes, 2);
  const MatrixView<double> none(zeros.data(), genes, 2);
  GsfaOptions options;
  options.factors = options.chains = options.at_once = 2;
  options.iterations = 200;
  options.keep = 100;
  options.priors = {false,
                    {4, 16},
                    {1, 1},
                    {10, 40},
                    {1, 1},
                    {3, 0.5},
                    {1, 1},
                    Eigen::Vector3d(0, 0.01, 2.5),
                    Eigen::Vector3d(20, 1, 1)};
  options.contrasts = {{0, -1}};
  options.nuisance.emplace(
      NuisanceInput{{Role::target, Role::free}, {0, 0}, VectorD::Ones(2), none, none});
  with_all_kernels([&] {
    const GsfaFit fit = fit_gsfa(*screen.expression(), screen.design(2), options);
    const VectorD effects = fit.totals.sums.col(0).cwiseProduct(fit.scale.sds) / 200;
    const Eigen::ArrayXf lfsr = 1 - fit.totals.positive.cwiseMax(fit.totals.negative).array() / 200;
    CHECK(largest_gap(effects, screen.differences()) < 0.3);
    CHECK(lfsr.head(10).maxCoeff() < 0.05);
    CHECK(lfsr[genes - 1] < 0.05);
    CHECK(lfsr.segment(10, genes - 11).minCoeff() > 0.05);
  });
}

TEST_CASE("on normal genes the permutation test agrees with the normal approximation") {
  const ToyScreen screen;
  const VectorD differences = screen.differences(), zeros = VectorD::Zero(genes);
  Indices everyone(cells);
  std::iota(everyone.begin(), everyone.end(), 0);
  with_all_kernels([&] {
    MatrixD p_values(genes, 1);
    permutation_p_values(
        *screen.expression(),
        {screen.design(1), everyone, {differences.data(), genes, 1}, {zeros.data(), genes, 1}},
        p_values);
    for (Index gene = 0; gene < genes; ++gene) {
      VectorD values = screen.y.col(gene);
      const double error =
          standardize(values).sd * std::sqrt(1.0 / with_guide + 1.0 / (cells - with_guide));
      CHECK(std::abs(p_values(gene) -
                     std::erfc(std::abs(differences[gene]) / error / std::sqrt(2))) < 0.02);
    }
  });
}
