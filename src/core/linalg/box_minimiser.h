// Limited-memory BFGS with projection, for a smooth convex function on a box.
#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "core/types.h"

namespace omicsplan {

class BoxMinimiser {
 public:
  // Returns the value, which is infinite outside the function's domain, and sets the gradient.
  using Function = std::function<double(const VectorD&, VectorD&)>;

  VectorF lower, upper;
  VectorF inverse_curvature;  // a diagonal preconditioner
  VectorD point, gradient;

  explicit BoxMinimiser(Function function) : function_(std::move(function)) {}

  // Returns whether `point` is in the domain.
  bool start();

  // Takes steps until no preconditioned gradient that points into the box exceeds `tolerance`, and
  // returns whether that happened. The function's last call is at `point`.
  bool minimise(double tolerance, int most_steps);

  // Whether the gradient presses an entry against its bound.
  bool pinned(Index i) const {
    return (point[i] <= lower[i] && gradient[i] > 0) || (point[i] >= upper[i] && gradient[i] < 0);
  }

 private:
  struct Pair {
    VectorF step, turn;  // the changes in the point and in the gradient
    double inverse_product;
  };

  double find_free();
  VectorF direction() const;
  bool take_step(const VectorF& direction);

  Function function_;
  double value_ = 0;
  double scale_ = 1;
  VectorF free_, descent_;
  VectorD trial_, trial_gradient_;
  std::deque<Pair> pairs_;
};

}  // namespace omicsplan
