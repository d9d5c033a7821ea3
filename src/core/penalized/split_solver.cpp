#include "core/penalized/split_solver.h"

#include <limits>
#include <numeric>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {

SplitSolver::SplitSolver(const Design& design, const Split& split)
    : design_(design), split_(split), set_(design, split), loss_(design.trait, split) {
  loss_.fit_intercept();
  null_intercept_ = loss_.intercept;
  set_.reweigh(loss_.weight);
}

void SplitSolver::hold_all(MatrixF gram) {
  set_.hold_all(std::move(gram));
  fit_slots();
}

void SplitSolver::fit_slots() {
  beta_.setZero(set_.size());
  gradient_.setZero(padded(set_.size()));
  locked_.setZero(set_.size());
}

void SplitSolver::start_from(const Solution& solution, Indices candidates) {
  candidates.insert(candidates.end(), solution.which.begin(), solution.which.end());
  set_.admit(candidates);
  fit_slots();
  for (Index k = 0; k < length(solution.which); ++k) {
    beta_[set_.slot_of(solution.which[k])] = solution.weights[k];
  }
}

void SplitSolver::set_gradient(const float* products) {
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const Index gene = set_.genes()[slot];
    gradient_[slot] = products[gene] * split_.inverse_scale[gene];
  }
}

void SplitSolver::compute_gradient() {
  predict();
  update_gradient(design_source());
}

void SplitSolver::lock_zeros() { locked_ = (beta_.array() == 0).cast<float>() * 1e30F; }

QuadraticProblem SplitSolver::problem(Penalty penalty) {
  l1_ = locked_.array() + static_cast<float>(penalty.l1);
  return {set_.curvature(), l1_.data(), penalty.l2, beta_.data(), gradient_.data()};
}

void SplitSolver::extrapolate(const Solution& earlier, double ratio, Penalty penalty) {
  VectorD moved = beta_;
  for (Index k = 0; k < length(earlier.which); ++k) {
    const Index slot = set_.slot_of(earlier.which[k]);
    if (slot >= 0) moved[slot] -= earlier.weights[k];
  }
  quadratic_.try_direction(problem(penalty), (ratio * moved).cast<float>());
}

bool SplitSolver::solve(Penalty penalty, double tolerance) {
  if (design_.trait.family == Family::gaussian)
    return quadratic_.solve(problem(penalty), tolerance);
  return newton(design_source(), penalty, tolerance) <= tolerance;
}

double SplitSolver::polish(Penalty penalty, double tolerance) {
  MatrixD exact = large_matrix<double>(design_.x.rows(), set_.size());
  parallel_ranges(set_.size(), 64, [&](Index first, Index count) {
    for (Index slot = first; slot < first + count; ++slot) {
      design_.exact_column(set_.genes()[slot], exact.col(slot).setZero().head(design_.rows()));
    }
  });
  Indices slots(set_.size());
  std::iota(slots.begin(), slots.end(), 0);
  Loss<double> loss(design_.trait, split_);
  loss.intercept = loss_.intercept;
  const double worst = newton(Source<double>{exact, slots, loss}, penalty, tolerance);
  intercept_ = loss.intercept;
  loss_.residual = loss.residual.cast<float>();
  return worst;
}

// Proximal Newton steps on the exact gradient. The curvature is rebuilt only when progress slows,
// and for a Gaussian trait the steps just remove the rounding in it.
template <class T>
double SplitSolver::newton(Source<T> source, Penalty penalty, double tolerance) {
  constexpr int most_steps = 100;
  const bool logistic = design_.trait.family == Family::binomial;
  VectorD accepted = beta_;
  double accepted_objective = std::numeric_limits<double>::infinity();
  double accepted_worst = accepted_objective;
  for (int step = 0;; ++step) {
    update_link(source);
    const double objective =
        source.loss.value() + penalty.l1 * beta_.lpNorm<1>() + penalty.l2 * beta_.squaredNorm() / 2;
    if (objective > accepted_objective + 1e-6 && step < most_steps) {
      beta_ = (beta_ + accepted) / 2;
      continue;
    }
    update_gradient(source);
    const double worst = worst_violation(problem(penalty));
    if (worst <= tolerance || step >= most_steps) return worst;
    if (logistic && worst > 0.35 * accepted_worst) {
      set_.reweigh(source.loss.weight.template cast<float>());
    }
    accepted = beta_;
    accepted_objective = objective;
    accepted_worst = worst;
    const double target = std::max(0.5 * tolerance, (logistic ? 0.05 : 1e-4) * worst);
    if (!quadratic_.solve(problem(penalty), target)) step += most_steps / 3;
  }
}

// The coefficients of the design's own columns; returns what centring subtracts from their sum.
template <class T>
double SplitSolver::combine(const Indices& column_of_slot, Combination<T>& out) const {
  double offset = 0;
  out.which.reserve(set_.size());
  out.weights.reserve(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (beta_[slot] == 0) continue;
    const Index gene = set_.genes()[slot];
    const double weight = beta_[slot] * split_.inverse_scale[gene];
    out.add(column_of_slot[slot], static_cast<T>(weight));
    offset += weight * split_.center[gene];
  }
  return offset;
}

template <class T>
void SplitSolver::update_link(Source<T> source) {
  Combination<T> genes;
  const double offset = combine(source.column_of_slot, genes);
  source.loss.link.setConstant(static_cast<T>(source.loss.intercept - offset));
  genes.apply(source.x.data(), source.x.rows(), source.loss.link.data(), source.x.rows());
  source.loss.fit_intercept();
}

template <class T>
void SplitSolver::update_gradient(Source<T> source) {
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const T along = kernels<T>().dot(&source.x(0, source.column_of_slot[slot]),
                                     source.loss.residual.data(), source.x.rows());
    gradient_[slot] = static_cast<float>(along) * split_.inverse_scale[set_.genes()[slot]];
  }
}

void SplitSolver::predict() { update_link(design_source()); }

void SplitSolver::predict_held_out(float* out) {
  Combination<float> genes;
  const double offset = combine(set_.genes(), genes);
  std::fill_n(out, split_.held_count, static_cast<float>(null_intercept_ - offset));
  genes.apply(design_.x.data() + split_.held_begin, design_.x.rows(), out, split_.held_count);
}

Solution SplitSolver::solution() const {
  Solution nonzero;
  nonzero.which.reserve(set_.size());
  nonzero.weights.reserve(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (beta_[slot] != 0) nonzero.add(set_.genes()[slot], beta_[slot]);
  }
  return nonzero;
}

}  // namespace omicsplan
