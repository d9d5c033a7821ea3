// The loss of each family on one training set, with the intercept fitted exactly.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/penalized/design.h"

namespace omicsplan {

// Squared error, or the binomial deviance, of predictions on the link scale.
template <class T, class Link, class Values>
Eigen::Array<T, Eigen::Dynamic, 1> row_errors(Family family, const Link& link, const Values& y) {
  using Array = Eigen::Array<T, Eigen::Dynamic, 1>;
  if (family == Family::gaussian) return (link - y).square();
  const Array margin = (2 * y - 1) * link;
  return 2 * ((-margin).max(T(0)) + (1 + (-margin.abs()).exp()).log());
}

template <class T>
class Loss {
 public:
  using Array = Eigen::Array<T, Eigen::Dynamic, 1>;

  Loss(const Trait& trait, const Split& split)
      : link(Array::Zero(padded(trait.rows()))),
        residual(link),
        family_(trait.family),
        y_(link),
        share_(link) {
    y_.head(trait.rows()) = trait.y.cast<T>();
    share_.head(trait.rows()).setConstant(T(1) / static_cast<T>(split.training_rows));
    share_.segment(split.held_begin, split.held_count).setZero();
    weight = share_;
  }

  // Shifts `link` by the best intercept, and sets the residuals and weights there.
  void fit_intercept() {
    if (family_ == Family::gaussian) {
      shift(((y_ - link) * share_).sum());
      residual = (y_ - link) * share_;
      return;
    }
    // A training set of one class has no finite intercept, so the steps are few and short.
    for (int step = 0; step < 12; ++step) {
      const Array miss = (1 + ((2 * y_ - 1) * link).min(T(40)).exp()).inverse();
      residual = (2 * y_ - 1) * miss * share_;
      weight = (miss * (1 - miss)).max(T(1e-9)) * share_;
      const T move = std::clamp(residual.sum() / weight.sum(), T(-1), T(1));
      shift(move);
      // The last step is taken to first order, which saves a pass of exponentials.
      residual -= move * weight;
      if (std::abs(move) < (sizeof(T) > 4 ? 1e-6 : 3e-3)) break;
    }
  }

  double value() const { return (row_errors<T>(family_, link, y_) * share_).sum() / 2; }

  Array link;      // of every row, held out or not
  Array residual;  // divided by the number of training rows, and zero on the others
  Array weight;    // likewise
  double intercept = 0;

 private:
  void shift(T move) {
    link += move;
    intercept += move;
  }

  Family family_;
  Array y_, share_;
};

}  // namespace omicsplan
