// Each fit is checked against its optimality conditions, written from the mathematics alone.
#include <cmath>

#include "core/data/folds.h"
#include "core/pcr/pcr.h"
#include "helpers.h"

using namespace omicsplan;

namespace {

// Minus the derivative of the summed loss in each link.
MatrixD residuals(const std::string& family, const MatrixD& y, const MatrixD& links) {
  const Eigen::ArrayXXd odds = links.array().exp();
  if (family == "gaussian") return y - links;
  if (family == "binomial") return y.array() - odds / (1 + odds);
  if (family == "poisson") return y.array() - odds;
  MatrixD result = MatrixD::Zero(links.rows(), links.cols());
  for (Index i = 0; i < y.rows(); ++i) {
    if (family == "multinomial") {
      result.row(i) = -odds.row(i) / odds.row(i).sum();
      result(i, static_cast<Index>(y(i, 0))) += 1;
    } else if (y(i, 1) > 0) {
      const VectorD at_risk = (y.col(0).array() >= y(i, 0)).select(odds.col(0), 0);
      result -= at_risk / at_risk.sum();
      result(i, 0) += 1;
    }
  }
  return result;
}

Response toy_response(const std::string& family, const MatrixD& x) {
  const VectorD settings =
      family == "cox" ? VectorD::Constant(1, 0.3) : VectorD::LinSpaced(3, -1, 1).eval();
  Random random(3, {});
  Response response = {
      MatrixD(x.rows(), family == "cox" ? 2 : 1), {}, family == "multinomial" ? 3 : 1};
  for (Index i = 0; i < x.rows(); ++i) {
    response.values.row(i) = find_family(family).draw(x(i, 0) - 0.7 * x(i, 1), 1, settings, random);
  }
  if (family == "gaussian") standardize(response.values.col(0));
  return response;
}

Trait toy_trait(const std::string& family, const Response& response) {
  return {find_family(family), response,
          draw_folds(response.values, find_family(family), {}, 5, 1)};
}

MatrixD coefficients(const LinearFit& fit, Index genes) {
  const Solution& solution = fit.path.solutions[fit.path.best];
  MatrixD beta = MatrixD::Zero(genes, solution.intercepts.size());
  for (Index k = 0; k < length(solution.which); ++k) beta(solution.which[k]) = solution.weights[k];
  return beta;
}

// The worst, as a share of the penalty.
double violation_of(const std::string& family, const MatrixD& x, double alpha) {
  const Response response = toy_response(family, x);
  const Trait trait = toy_trait(family, response);
  const LinearFit fit = fit_penalized(Design({columns_of(x)}, trait, {}), {{alpha}, {}});
  const MatrixD beta = coefficients(fit, x.cols());
  CHECK(fit.converged);
  CHECK(beta.row(0).cwiseAbs().maxCoeff() > 0);
  const VectorD intercepts =
      fit.path.solutions[fit.path.best].intercepts.array() + trait.family->units().origin;
  const MatrixD links = x.lazyProduct(beta).rowwise() + intercepts.transpose();
  const MatrixD pulls =
      x.transpose().lazyProduct(residuals(family, response.values, links)) / x.rows();
  const double lambda = fit.chosen.lambda;
  double worst = 0;
  for (Index j = 0; j < beta.size(); ++j) {
    const double pull = pulls(j) / lambda - (1 - alpha) * beta(j);
    worst = std::max(worst, beta(j) == 0 ? std::abs(pull) - alpha
                                         : std::abs(pull - std::copysign(alpha, beta(j))));
  }
  return worst;
}

}  // namespace

TEST_CASE("every family's lasso, elastic net and ridge is optimal, on wide and on tall data") {
  with_all_kernels([] {
    for (const MatrixD& x : {toy_genes(70, 150), toy_genes(150, 20)}) {
      for (const std::string family : {"gaussian", "binomial", "poisson", "multinomial", "cox"}) {
        for (const double alpha : {1.0, 0.5, 0.0}) {
          INFO(family, ", alpha ", alpha, ", genes ", x.cols());
          CHECK(violation_of(family, x, alpha) < 0.01);
        }
      }
    }
  });
}

TEST_CASE("a fit on components is the same on one thread as on two, and predicts") {
  const MatrixD x = toy_genes(120, 15);
  const Response response = toy_response("gaussian", x);
  const Trait trait = toy_trait("gaussian", response);
  std::vector<LinearFit> fits;
  for (const int threads : {1, 2}) {
    Job().run(threads,
              [&] { fits.push_back(fit_pcr(Design({columns_of(x)}, trait, {}), {}, false)); });
  }
  CHECK(largest_gap(coefficients(fits[0], 15), coefficients(fits[1], 15)) == 0);
  CHECK((fits[0].held_out - response.values).squaredNorm() / 120 < 0.8);
}
