#include "core/linalg/quadratic.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"

namespace omicsplan {

double worst_violation(const QuadraticProblem& problem) {
  double worst = 0;
  for (Index j = 0; j < problem.curvature.size; ++j) {
    worst = std::max(worst,
                     violation(problem.beta[j], problem.gradient[j], problem.l1[j], problem.l2[j]));
  }
  return worst;
}

bool QuadraticSolver::solve(const QuadraticProblem& problem, double tolerance, int most_cycles) {
  prepare(problem);
  for (int cycle = 0; cycle < most_cycles; ++cycle) {
    check_cancelled();
    if (problem.curvature.root == nullptr) {
      sweep();
    } else {
      sweep_root(tolerance);
    }
    const double worst = worst_violation(problem_);
    if (worst <= tolerance) return true;
    conjugate_gradients(std::max(0.5 * tolerance, 0.03 * worst), 12 + 4 * std::min(cycle, 50));
    if (worst_violation(problem_) <= tolerance) return true;
  }
  return false;
}

void QuadraticSolver::try_direction(const QuadraticProblem& problem, const VectorF& direction) {
  prepare(problem);
  find_support();
  for (Index k = 0; k < length(search_.which); ++k) {
    search_.weights[k] = step_[k] = direction[search_.which[k]];
  }
  multiply(search_, step_image_);
  take_step();
}

void QuadraticSolver::prepare(const QuadraticProblem& problem) {
  problem_ = problem;
  const Index size = padded(problem.curvature.size);
  if (step_.size() < size) {
    for (VectorF* scratch :
         {&step_, &step_image_, &image_, &residual_, &preconditioner_, &ridge_, &search_image_}) {
      scratch->setZero(2 * size);
    }
  }
}

// Bringing the gradient up to date costs most of a sweep, so it waits while sweeps do well.
void QuadraticSolver::sweep_root(double tolerance) {
  Root& root = *problem_.curvature.root;
  root.clear();
  for (double before = sweep(); before > 2 * tolerance;) {
    const double worst = sweep();
    if (worst > 0.7 * before) break;
    before = worst;
  }
  for (Index j = 0; j < problem_.curvature.size; ++j) problem_.gradient[j] += root.dot(j);
}

// Returns the worst violation that it met.
double QuadraticSolver::sweep() {
  const Curvature& h = problem_.curvature;
  const Kernels<float>& kernel = kernels<float>();
  double worst = 0;
  for (Index j = 0; j < h.size; ++j) {
    const double beta = problem_.beta[j];
    double pull = problem_.gradient[j] + h.diagonal[j] * beta;
    if (h.root != nullptr) pull += h.root->dot(j);
    const double excess = std::abs(pull) - problem_.l1[j];
    if (excess <= 0 && beta == 0) continue;
    const double curvature = h.diagonal[j] + problem_.l2[j];
    const double next = excess > 0 && curvature > 0 ? std::copysign(excess, pull) / curvature : 0;
    problem_.beta[j] = next;
    const auto fall = static_cast<float>(beta - next);
    worst = std::max(worst, std::abs(fall) * curvature);
    if (h.root != nullptr) {
      h.root->add(j, fall);
    } else {
      kernel.add_scaled(fall, h.matrix + j * h.step, problem_.gradient, padded(h.size));
    }
  }
  return worst;
}

void QuadraticSolver::find_support() {
  search_.which.clear();
  for (Index j = 0; j < problem_.curvature.size; ++j) {
    if (problem_.beta[j] != 0) search_.which.push_back(j);
  }
  search_.weights.resize(search_.which.size());
}

void QuadraticSolver::multiply(const Combination<float>& vector, VectorF& image) {
  const Curvature& h = problem_.curvature;
  if (h.root == nullptr) {
    vector.apply(h.matrix, h.step, image.head(padded(h.size)).setZero().data(), padded(h.size));
    return;
  }
  check_cancelled();
  h.root->clear();
  for (Index k = 0; k < length(vector.which); ++k) h.root->add(vector.which[k], vector.weights[k]);
  for (Index j = 0; j < h.size; ++j) image[j] = vector.which.empty() ? 0 : h.root->dot(j);
}

// Minimises over the nonzero coefficients as if their signs were fixed.
void QuadraticSolver::conjugate_gradients(double target, int most_steps) {
  find_support();
  const Index count = length(search_.which);
  if (count < 2) return;
  const Index size = problem_.curvature.size;
  auto residual = residual_.head(count);
  auto preconditioner = preconditioner_.head(count);
  auto search_image = search_image_.head(count);
  Eigen::Map<VectorF> search(search_.weights.data(), count);
  for (Index k = 0; k < count; ++k) {
    const Index j = search_.which[k];
    const double beta = problem_.beta[j];
    residual[k] = static_cast<float>(problem_.gradient[j] - problem_.l2[j] * beta -
                                     std::copysign(problem_.l1[j], beta));
    ridge_[k] = problem_.l2[j];
    preconditioner[k] = 1 / (problem_.curvature.diagonal[j] + ridge_[k]);
  }
  step_.head(count).setZero();
  step_image_.head(size).setZero();
  search = residual.cwiseProduct(preconditioner);
  float alignment = residual.dot(search);
  for (int i = 0; i < most_steps; ++i) {
    multiply(search_, image_);
    for (Index k = 0; k < count; ++k)
      search_image[k] = image_[search_.which[k]] + ridge_[k] * search[k];
    const float bend = search.dot(search_image);
    // Along a flat direction, as between duplicated genes, the bend is only rounding.
    if (!(bend > 1e-6F * alignment)) break;
    const float distance = alignment / bend;
    step_.head(count) += distance * search;
    kernels<float>().add_scaled(distance, image_.data(), step_image_.data(), padded(size));
    residual -= distance * search_image;
    if (residual.cwiseAbs().maxCoeff() <= target) break;
    const float next = residual.cwiseAbs2().dot(preconditioner);
    search = residual.cwiseProduct(preconditioner) + (next / alignment) * search;
    alignment = next;
  }
  take_step();
}

// Backtracks along step_, stopping at zero each coefficient with an l1 term that would change sign.
void QuadraticSolver::take_step() {
  const Index size = problem_.curvature.size;
  const Indices& support = search_.which;
  const auto landing = [&](Index k, float fraction) {
    const double beta = problem_.beta[support[k]];
    const double next = beta + fraction * step_[k];
    return next * beta > 0 || problem_.l1[support[k]] == 0 ? next : 0;
  };
  for (const float fraction : {1.0F, 0.4F, 0.12F, 0.03F}) {
    clipped_.clear();
    for (Index k = 0; k < length(support); ++k) {
      if (landing(k, fraction) != 0) continue;
      clipped_.add(support[k],
                   -static_cast<float>(problem_.beta[support[k]]) - fraction * step_[k]);
    }
    multiply(clipped_, image_);
    kernels<float>().add_scaled(fraction, step_image_.data(), image_.data(), padded(size));
    double change = 0;
    for (Index k = 0; k < length(support); ++k) {
      const Index j = support[k];
      const double beta = problem_.beta[j];
      const double move = landing(k, fraction) - beta;
      change += move * (image_[j] / 2 - problem_.gradient[j] + problem_.l2[j] * (beta + move / 2) +
                        std::copysign(problem_.l1[j], beta));
    }
    if (!(change < 0)) continue;
    for (Index k = 0; k < length(support); ++k) problem_.beta[support[k]] = landing(k, fraction);
    kernels<float>().add_scaled(-1, image_.data(), problem_.gradient, size);
    return;
  }
}

}  // namespace omicsplan
