#include "core/linalg/active_set.h"

#include <algorithm>
#include <cmath>

#include "core/eigen_modules.h"
#include "core/parallel.h"

namespace omicsplan {
bool ActiveSetSolver::solve(const QuadraticProblem& problem, double tolerance) {
  problem_ = problem;
  const Index size = problem.curvature.size;
  Eigen::Map<VectorF> gradient(problem.gradient, size);
  gradient_ = gradient.cast<double>();
  anchor_ = Eigen::Map<const VectorD>(problem.beta, size);
  constexpr int most_anchors = 10;
  int anchors = 0;
  factor_nonzeros();
  bool solved = false;
  // After a variable has left, the others must settle before the next may enter.
  bool settled = true;
  for (Index count = 0; count < 100 + 10 * size; ++count) {
    check_cancelled();
    if (active_.which.empty() || (settled && pulls().cwiseAbs().maxCoeff() <= tolerance / 2)) {
      const Index worst = worst_outside(tolerance);
      if (worst >= 0) {
        if (!enter(worst, std::copysign(1.0, gradient_[worst]))) factor_nonzeros();
      } else if (move_anchor() <= tolerance / 2 || ++anchors == most_anchors) {
        solved = true;
        break;
      }
    }
    settled = step();
  }
  move_anchor();
  gradient = gradient_.cast<float>();
  return solved;
}

void ActiveSetSolver::factor_nonzeros() {
  active_.clear();
  for (Index j = 0; j < gradient_.size(); ++j) {
    if (problem_.beta[j] == 0 || enter(j, std::copysign(1.0, problem_.beta[j]))) continue;
    active_.clear();
    j = -1;
  }
}

double ActiveSetSolver::move_anchor() {
  const Eigen::Map<const VectorD> beta(problem_.beta, anchor_.size());
  const Eigen::Map<const VectorF> diagonal(problem_.curvature.diagonal, anchor_.size());
  anchor_ = damping_ * diagonal.cast<double>().cwiseProduct(beta - anchor_);
  gradient_ += anchor_;
  const double largest = anchor_.lpNorm<Eigen::Infinity>();
  anchor_ = beta;
  return largest;
}

VectorD ActiveSetSolver::pulls() const {
  VectorD result(length(active_.which));
  for (Index k = 0; k < result.size(); ++k) {
    const Index j = active_.which[k];
    result[k] =
        gradient_[j] - problem_.l2[j] * problem_.beta[j] - active_.weights[k] * problem_.l1[j];
  }
  return result;
}

Index ActiveSetSolver::worst_outside(double tolerance) const {
  Index worst = -1;
  for (Index j = 0; j < gradient_.size(); ++j) {
    const double excess = std::abs(gradient_[j]) - problem_.l1[j];
    if (problem_.beta[j] != 0 || excess <= tolerance) continue;
    tolerance = excess;
    worst = j;
  }
  return worst;
}

bool ActiveSetSolver::enter(Index variable, double sign) {
  const Curvature& h = problem_.curvature;
  const Index count = length(active_.which);
  if (count >= upper_.cols()) upper_.conservativeResize(2 * count + 16, 2 * count + 16);
  if (columns_.rows() != h.size || columns_.cols() != upper_.cols())
    columns_.conservativeResize(h.size, upper_.cols());
  if (h.root != nullptr) {
    h.root->clear();
    h.root->add(variable, 1);
  }
  for (Index j = 0; j < h.size; ++j)
    columns_(j, count) = h.root != nullptr ? h.root->dot(j) : h.matrix[variable * h.step + j];
  columns_(variable, count) += damping_ * h.diagonal[variable];
  auto added = upper_.col(count).head(count);
  for (Index k = 0; k < count; ++k) added[k] = columns_(active_.which[k], count);
  upper_.topLeftCorner(count, count).triangularView<Eigen::Upper>().transpose().solveInPlace(added);
  const double pivot = columns_(variable, count) + problem_.l2[variable] - added.squaredNorm();
  const double least = damping_ * h.diagonal[variable] / 2;
  if (pivot < least && damping_ < 1) {
    move_anchor();
    stiffen();
    return false;
  }
  upper_(count, count) = std::sqrt(std::max(pivot, least + 1e-30));
  active_.add(variable, sign);
  return true;
}

void ActiveSetSolver::leave(Index position) {
  const Index count = length(active_.which) - 1;
  for (Index k = position; k < count; ++k) {
    columns_.col(k) = columns_.col(k + 1);
    upper_.col(k).head(k + 2) = upper_.col(k + 1).head(k + 2);
  }
  for (Index k = position; k < count; ++k) {
    Eigen::JacobiRotation<double> rotation;
    rotation.makeGivens(upper_(k, k), upper_(k + 1, k));
    upper_.middleCols(k, count - k).applyOnTheLeft(k, k + 1, rotation.adjoint());
  }
  active_.which.erase(active_.which.begin() + position);
  active_.weights.erase(active_.weights.begin() + position);
}

bool ActiveSetSolver::step() {
  const Index count = length(active_.which);
  VectorD move = pulls();
  const auto factor = upper_.topLeftCorner(count, count).triangularView<Eigen::Upper>();
  factor.transpose().solveInPlace(move);
  factor.solveInPlace(move);
  double fraction = 1;
  Index blocking = -1;
  for (Index k = 0; k < count; ++k) {
    const Index j = active_.which[k];
    if (problem_.l1[j] == 0 || active_.weights[k] * (problem_.beta[j] + fraction * move[k]) > 0)
      continue;
    fraction = move[k] == 0 ? 0 : -problem_.beta[j] / move[k];
    blocking = k;
  }
  for (Index k = 0; k < count; ++k) {
    problem_.beta[active_.which[k]] += fraction * move[k];
    kernels<double>().add_scaled(-fraction * move[k], &columns_(0, k), gradient_.data(),
                                 gradient_.size());
  }
  if (blocking < 0) return true;
  problem_.beta[active_.which[blocking]] = 0;
  leave(blocking);
  return false;
}

}  // namespace omicsplan
