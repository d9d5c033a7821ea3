// The l1-penalised quadratic of quadratic.h, solved exactly on its nonzero coefficients. Nearly
// collinear variables, as in spectra, make iterative methods crawl, but few of them are nonzero.
#pragma once

#include <algorithm>

#include "core/linalg/quadratic.h"

namespace omicsplan {

// One variable enters or leaves at a time, and a Cholesky factor follows in double precision
// (Osborne, Presnell and Turlach 2000).
class ActiveSetSolver {
 public:
  // Returns whether every condition came within `tolerance`.
  bool solve(const QuadraticProblem& problem, double tolerance);
  void stiffen() { damping_ = std::min(2 * damping_, 1.0); }

 private:
  void factor_nonzeros();
  // False if the damping had to grow, after which the factor must be made again.
  bool enter(Index variable, double sign);
  void leave(Index position);
  // Newton's step, cut short where a coefficient reaches zero. Returns whether it was taken whole.
  bool step();
  // To the present coefficients. Returns the largest change in the gradient.
  double move_anchor();
  Index worst_outside(double tolerance) const;
  VectorD pulls() const;

  QuadraticProblem problem_{};
  Combination<double> active_;  // with their signs
  VectorD gradient_, anchor_;
  // Rounding to single precision can leave H indefinite, and the method would cycle or diverge.
  // So coefficients are tied to an anchor by this share of their curvature, and the anchor follows.
  double damping_ = 5e-7;
  MatrixD columns_;  // of H
  MatrixD upper_;    // the factor of H + l2 on the active variables
};

}  // namespace omicsplan
