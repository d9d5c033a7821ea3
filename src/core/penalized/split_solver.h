// Solves the elastic net of one training set on a working set of variables.
#pragma once

#include "core/linalg/active_set.h"
#include "core/penalized/working_set.h"

namespace omicsplan {

// In the solvers' units, for a gene whose factor is 1.
struct Penalty {
  Penalty(const Trait& trait, const Split& split, double alpha, double lambda)
      : l1(lambda * alpha / trait.family->units().penalty),
        l2(lambda * (1 - alpha) / split.ridge_unit) {}

  // What tolerances are relative to. An l1 term far below the ridge term is lost in its rounding.
  double size() const { return std::max(l1, (l1 > 0 ? 1e-3 : 1) * std::min(l2, 0.05)); }

  double l1, l2;
};

// The nonzero coefficients of some variables, and each link's intercept.
struct Solution : Combination<double> {
  // From a coefficient for every variable.
  template <class Values>
  static Solution of(const Values& all, const VectorD& intercepts) {
    Solution solution;
    solution.which.resize(all.size());
    solution.weights.resize(all.size());
    Index count = 0;
    for (Index variable = 0; variable < all.size(); ++variable) {
      solution.which[count] = variable;
      solution.weights[count] = all[variable];
      count += static_cast<Index>(all[variable] != 0);
    }
    solution.which.resize(count);
    solution.weights.resize(count);
    solution.intercepts = intercepts;
    return solution;
  }

  VectorD intercepts;
};

// Its solutions are for the split's standardised genes.
class SplitSolver {
 public:
  // Starts at the best fit without penalised genes.
  SplitSolver(const Design& design, const Split& split);

  void hold_all(MatrixF gram);

  // Continues from `solution`, on a working set that has its variables and the `candidates`.
  void start_from(const Solution& solution, Indices candidates);
  // Takes the gradient there from the design's products with residual(), or computes it.
  void set_gradient(const float* products);
  void compute_gradient();
  // Keeps the penalised variables that are now zero at zero, until the next start.
  void lock_zeros();

  // Moves on as the path moved from `earlier` to here, times `ratio`.
  void extrapolate(const Solution& earlier, double ratio, Penalty penalty);

  // Returns whether the conditions on the working set came within `tolerance`.
  bool solve(Penalty penalty, double tolerance);
  // The same in double precision; returns the worst violation.
  double polish(Penalty penalty, double tolerance);

  Solution solution() const;
  bool holds(Index variable) const { return set_.slot_of(variable) >= 0; }

  // Brings link() and residual() up to date with the coefficients.
  void predict();
  // The same for the held-out rows' links alone, which a quadratic loss allows.
  void predict_held_out();
  const Table<float>& link() const { return loss_.link; }
  const Table<float>& residual() const { return loss_.residual; }

 private:
  struct Rounded;
  struct Exact;

  template <class Source, class T>
  double combine(const Source& source, Index link, Combination<T>& out) const;
  template <class Source, class T>
  void update_link(const Source& source, Loss<T>& loss);
  template <class Source, class T>
  void update_gradient(const Source& source, const Loss<T>& loss);
  template <class Source, class T>
  double newton(const Source& source, Loss<T>& loss, Penalty penalty, double tolerance);
  bool solve_quadratic(const QuadraticProblem& posed, double tolerance);
  QuadraticProblem problem(Penalty penalty);
  QuadraticProblem damped(Penalty penalty, double worst);
  void fit_slots();

  const Design& design_;
  const Family& family_;
  const Split& split_;
  WorkingSet set_;
  Loss<float> loss_;
  QuadraticSolver iterative_;
  ActiveSetSolver exact_;
  bool collinear_ = false;
  int exact_turns_ = 0;
  VectorD beta_;
  VectorF gradient_, factors_, l1_, l2_, locked_;
};

}  // namespace omicsplan
