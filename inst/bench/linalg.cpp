// The hand-written linear algebra beside Eigen and Spectra, for linalg.R.
// [[Rcpp::depends(RcppEigen, RcppParallel, RSpectra, BH)]]
// [[Rcpp::plugins(cpp17)]]
#include <RcppEigen.h>
#include <Spectra/SymEigsSolver.h>

#include <chrono>

#include "core/linalg/cholesky.h"
#include "core/linalg/eigenpairs.h"
#include "core/linalg/products.h"
#include "core/linalg/sparse_cholesky.h"
#include "core/linalg/symmetric_eigen.h"
#include "core/network/strips.h"
#include "core/parallel.h"
#include "core/random.h"

using namespace omicsplan;

namespace {

double seconds(const std::function<void()>& work) {
  double least = 1e300;
  for (int run = 0; run < 2; ++run) {
    const auto started = std::chrono::steady_clock::now();
    Job().run(1, work);
    least = std::min(
        least, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
  }
  return least;
}

struct Covariance {
  Index rows() const { return x.cols(); }
  Index cols() const { return x.cols(); }
  void perform_op(const float* in, float* out) const {
    Eigen::Map<VectorF>(out, x.cols()) =
        x.transpose() * (x * Eigen::Map<const VectorF>(in, x.cols()));
  }

  const MatrixF& x;
};

using Compare =
    std::function<void(const char*, const std::function<void()>&, const std::function<void()>&)>;

// 250 genes with 100 neighbours each, among 4,000.
void time_strips(const Compare& compare) {
  constexpr Index genes = 4000, batch = 250, neighbours = 100;
  Random random(1, {});
  const MatrixF plain = random.normal_matrix(genes, genes);
  Strips strips(genes);
  MatrixF ours = MatrixF::Zero(strips.padded_rows(), batch), theirs;
  for (Index j = 0; j < genes; ++j) {
    ours.col(0).head(genes) = plain.col(j);
    strips.write_column(j, ours.data());
  }
  std::vector<Combination<float>> supports(batch);
  std::vector<Strips::Product> products;
  Eigen::SparseMatrix<float> slopes(genes, batch);
  for (Index j = 0; j < batch; ++j) {
    const Indices order = random.permutation(genes);
    for (Index k = 0; k < neighbours; ++k)
      supports[j].add(order[k], slopes.insert(order[k], j) = 1);
    products.push_back({&supports[j], &ours(0, j)});
  }
  compare(
      "A batch of a network's columns", [&] { strips.multiply(products); },
      [&] { theirs = plain * slopes; });
}

// For 5,000 genes and 200 guides.
void time_mixture(const Compare& compare) {
  constexpr Index genes = 5008, guides = 200;
  constexpr int count = 5;
  const float weights[count] = {0.8F, 0.05F, 0.05F, 0.05F, 0.05F};
  const float variances[count] = {0, 0.001F, 0.01F, 0.16F, 2.56F};
  const Eigen::ArrayXf values = Random(1, {}).normal_matrix(genes, 1) / 10;
  const Eigen::ArrayXf own = Eigen::ArrayXf::Constant(genes, 0.01F);
  Eigen::ArrayXf draws(genes), against, root;
  Eigen::ArrayXXf below(genes, count);
  const auto with_eigen = [&] {
    against = (own + variances[count - 1]).rsqrt();
    below.col(0).setZero();
    for (int k = 0; k + 1 < count; ++k) {
      root = (own + variances[k]).rsqrt();
      below.col(k + 1) =
          below.col(k) +
          weights[k] * root * (0.5F * values.square() * (against - root) * (against + root)).exp();
    }
    root = draws * (below.col(count - 1) + weights[count - 1] * against);
    draws.setZero();
    for (int k = 1; k < count; ++k) draws += (root >= below.col(k)).cast<float>();
  };
  const auto for_guides = [&](const std::function<void()>& pick) {
    for (Index guide = 0; guide < guides; ++guide) {
      draws.setConstant(0.5F);
      pick();
    }
  };
  const NormalMixture mixture = {count, weights, variances, genes, values.data(), own.data()};
  compare(
      "The sizes of a screen's direct effects",
      [&] { for_guides([&] { pick_normals(mixture, draws.data()); }); },
      [&] { for_guides(with_eigen); });
}

}  // namespace

// [[Rcpp::export]]
Rcpp::List time_linalg(const Eigen::MatrixXd& expression, const Eigen::MatrixXd& screen,
                       const Eigen::SparseMatrix<double>& precision) {
  use_kernels(supported_kernels().back());
  Rcpp::List times;
  const auto compare = [&](const char* job, const std::function<void()>& ours,
                           const std::function<void()>& theirs) {
    times[job] = Rcpp::NumericVector{seconds(ours), seconds(theirs)};
  };
  const MatrixF x = expression.cast<float>(), residuals = x.leftCols(44);
  MatrixF out;
  compare(
      "Gradients of a lasso's round", [&] { out = product(x.transpose(), residuals); },
      [&] { out = x.transpose() * residuals; });
  MatrixF samples = gram(x.transpose());
  compare(
      "The samples' Gram matrix", [&] { out = gram(x.transpose()); },
      [&] { out.setZero(x.rows(), x.rows()).selfadjointView<Eigen::Lower>().rankUpdate(x); });
  compare(
      "All its eigenvectors", [&] { out = SymmetricEigen(samples).leading_vectors(x.rows()); },
      [&] { out = Eigen::SelfAdjointEigenSolver<MatrixF>(samples).eigenvectors(); });
  const MatrixD definite = samples.cast<double>() + MatrixD::Identity(x.rows(), x.rows());
  MatrixD inverse;
  compare(
      "Its Cholesky factor and inverse",
      [&] {
        factor_cholesky(inverse = definite);
        invert_lower(inverse);
        inverse = inverse_from_inverse_factor(inverse);
      },
      [&] { inverse = definite.llt().solve(MatrixD::Identity(x.rows(), x.rows())); });
  const auto components = [&](const char* job, const MatrixF& y) {
    const auto times = [&](const MatrixF& in) { return product(y.transpose(), product(y, in)); };
    compare(
        job, [&] { out = leading_eigenpairs(times, y.cols(), 20, 8).vectors; },
        [&] {
          Covariance covariance{y};
          Spectra::SymEigsSolver<float, Spectra::LARGEST_ALGE, Covariance> solver(&covariance, 20,
                                                                                  41);
          solver.init();
          solver.compute(1000, 0.05F);
          out = solver.eigenvectors();
        });
  };
  components("20 leading components", x);
  components("The same of a 4,000 x 6,000 screen", screen.cast<float>());
  SparseSymmetric network = {precision.diagonal(), {}};
  for (Index j = 0; j < precision.cols(); ++j) {
    for (Eigen::SparseMatrix<double>::InnerIterator entry(precision, j); entry; ++entry) {
      if (entry.row() < j) network.edges.push_back({entry.row(), j, entry.value()});
    }
  }
  compare(
      "A network's sparse Cholesky factor and inverse",
      [&] { out = SparseCholesky(network).take_inverse(); },
      [&] {
        inverse = Eigen::SimplicialLLT<Eigen::SparseMatrix<double>>(precision).solve(
            MatrixD::Identity(precision.rows(), precision.rows()));
      });
  time_strips(compare);
  time_mixture(compare);
  return times;
}
