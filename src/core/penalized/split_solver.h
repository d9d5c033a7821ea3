// Solves the elastic net of one training set on a working set of genes.
#pragma once

#include "core/linalg/quadratic.h"
#include "core/penalized/loss.h"
#include "core/penalized/working_set.h"

namespace omicsplan {

// On the scale of the standardised trait.
struct Penalty {
  Penalty(const Trait& trait, double alpha, double lambda)
      : l1(lambda * alpha / trait.moments.sd), l2(lambda * (1 - alpha)) {}

  // What tolerances are relative to. An l1 term far below the ridge term is lost in its rounding.
  double size() const { return std::max(l1, (l1 > 0 ? 1e-3 : 1) * std::min(l2, 0.05)); }

  double l1, l2;
};

// The nonzero coefficients of a split's standardised genes.
using Solution = Combination<double>;

class SplitSolver {
 public:
  SplitSolver(const Design& design, const Split& split);

  void hold_all(MatrixF gram);

  // Continues from `solution`, on a working set that has its genes and the `candidates`.
  void start_from(const Solution& solution, Indices candidates);
  // Takes the gradient there from the design's products with residual(), or computes it.
  void set_gradient(const float* products);
  void compute_gradient();
  // Keeps the genes that are now zero at zero, until the next start.
  void lock_zeros();

  // Moves on as the path moved from `earlier` to here, times `ratio`.
  void extrapolate(const Solution& earlier, double ratio, Penalty penalty);

  // Returns whether the conditions on the working set came within `tolerance`.
  bool solve(Penalty penalty, double tolerance);
  // The same in double precision; returns the worst violation.
  double polish(Penalty penalty, double tolerance);

  Solution solution() const;
  bool holds(Index gene) const { return set_.slot_of(gene) >= 0; }
  // After polish(), on the split's standardised genes.
  double intercept() const { return intercept_; }

  // Brings link() and residual() up to date with the coefficients.
  void predict();
  const Eigen::ArrayXf& link() const { return loss_.link; }
  const Eigen::ArrayXf& residual() const { return loss_.residual; }
  // Only the held-out rows of a Gaussian link, which need no pass over the others.
  void predict_held_out(float* out);

 private:
  template <class T>
  struct Source {
    const Matrix<T>& x;
    const Indices& column_of_slot;
    Loss<T>& loss;
  };

  Source<float> design_source() { return {design_.x, set_.genes(), loss_}; }
  template <class T>
  double combine(const Indices& column_of_slot, Combination<T>& out) const;
  template <class T>
  void update_link(Source<T> source);
  template <class T>
  void update_gradient(Source<T> source);
  template <class T>
  double newton(Source<T> source, Penalty penalty, double tolerance);
  QuadraticProblem problem(Penalty penalty);
  void fit_slots();

  const Design& design_;
  const Split& split_;
  WorkingSet set_;
  Loss<float> loss_;
  QuadraticSolver quadratic_;
  VectorD beta_;
  VectorF gradient_, l1_, locked_;
  double intercept_ = 0;
  double null_intercept_ = 0;
};

}  // namespace omicsplan
