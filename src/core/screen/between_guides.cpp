#include "core/screen/between_guides.h"

#include <cmath>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// A first column of zeros, then each shape from far below a guide's sampling variance to far above.
Eigen::ArrayXXd candidate_variances(const MatrixD& shapes, double cells) {
  constexpr Index steps = 10;
  Eigen::ArrayXXd candidates = Eigen::ArrayXXd::Zero(shapes.rows(), 1 + steps * shapes.cols());
  for (Index k = 0; k + 1 < candidates.cols(); ++k) {
    const auto shape = shapes.col(k / steps).array();
    candidates.col(k + 1) = shape / shape.mean() * (0.05 * std::pow(3.0, k % steps) / cells);
  }
  return candidates;
}

// The restricted likelihood, in which the guides' common mean is integrated out.
Eigen::ArrayXd log_likelihood(const MatrixD& means, const VectorD& cells,
                              const Eigen::ArrayXd& variance) {
  const Eigen::ArrayXd zeros = Eigen::ArrayXd::Zero(means.rows());
  Eigen::ArrayXd weights = zeros, sums = zeros, squares = zeros, logs = zeros;
  for (Index guide = 0; guide < means.cols(); ++guide) {
    const Eigen::ArrayXd weight = (variance + 1 / cells[guide]).inverse();
    weights += weight;
    sums += weight * means.col(guide).array();
    squares += weight * means.col(guide).array().square();
    logs += weight.log();
  }
  return (logs - weights.log() - squares + sums.square() / weights) / 2;
}

}  // namespace

VectorD between_guide_variances(const MatrixD& means, const VectorD& cells, const MatrixD& shapes) {
  if (means.cols() < 2) return VectorD::Zero(means.rows());
  const Eigen::ArrayXXd candidates = candidate_variances(shapes, cells.mean());
  MatrixD likelihood(means.rows(), candidates.cols());
  parallel_for(candidates.cols(), [&](Index k) {
    likelihood.col(k) = log_likelihood(means, cells, candidates.col(k));
  });
  const VectorD largest = likelihood.rowwise().maxCoeff();
  likelihood = (likelihood.colwise() - largest).array().exp();

  // EM, with nine features' worth of weight on no variance at all (Stephens 2017).
  VectorD prior = VectorD::Ones(candidates.cols());
  for (int step = 0; step < 300; ++step) {
    check_cancelled();
    prior.array() *= (likelihood.transpose() * (likelihood * prior).cwiseInverse()).array();
    prior[0] += 9;
    prior /= prior.sum();
  }
  return ((likelihood.array() * candidates).matrix() * prior).cwiseQuotient(likelihood * prior);
}

}  // namespace omicsplan
