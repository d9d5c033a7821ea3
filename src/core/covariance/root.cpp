#include "core/covariance/root.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/products.h"

namespace omicsplan {
namespace {

Eigen::ArrayXd standard_deviations(const MatrixView<double>& covariance) {
  return covariance.diagonal().unaryExpr([](double v) { return std::sqrt(std::max(v, 0.0)); });
}

// A constant gene is left unscaled.
Eigen::ArrayXd units_of(const Eigen::ArrayXd& sd) { return (sd > 0).select(sd, 1.0); }

bool factor_to_upper(BlockD& matrix, double jitter) {
  matrix.diagonal().array() += jitter;
  if (!factor_cholesky(matrix)) return false;
  mirror_lower(matrix);
  matrix.triangularView<Eigen::StrictlyLower>().setZero();
  return true;
}

}  // namespace

bool covariance_root(const MatrixView<double>& covariance, double jitter, BlockD root) {
  const Eigen::ArrayXd sd = standard_deviations(covariance), unit = units_of(sd);
  for (Index j = 0; j < root.cols(); ++j) root.col(j) = covariance.col(j).array() / unit / unit[j];
  if (!factor_to_upper(root, jitter)) return false;
  for (Index j = 0; j < root.cols(); ++j) root.col(j) *= sd[j];
  return true;
}

double asymmetry(const MatrixView<double>& covariance) {
  const Eigen::ArrayXd unit = units_of(standard_deviations(covariance));
  double worst = 0;
  for (Index j = 0; j < covariance.cols(); ++j) {
    for (Index i = 0; i < j; ++i) {
      worst = std::max(worst, std::abs(covariance(i, j) - covariance(j, i)) / unit[i] / unit[j]);
    }
  }
  return worst;
}

bool gram_root(const MatrixView<double>& loadings, double jitter, BlockD root) {
  add_lower_outer(root.setZero(), loadings.transpose());
  return factor_to_upper(root, jitter);
}

}  // namespace omicsplan
