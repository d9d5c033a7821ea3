#include "core/penalized/split_solver.h"

#include <limits>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {

// The genes of the working set as the design stores them.
struct SplitSolver::Rounded {
  Index column(Index /*slot*/, Index gene) const { return gene; }
  double center(Index gene) const { return split.center[gene]; }
  void add(const Combination<float>& genes, float* link) const {
    x.add(genes, split, link, 0, x.height());
  }
  float dot(Index /*slot*/, Index gene, const float* residual) const {
    return x.dot(gene, split, residual);
  }

  const Predictors& x;
  const Split& split;
};

// The same before rounding, for all rows. Sparse genes are read again each time they are needed.
struct SplitSolver::Exact {
  Exact(const Design& design, const Indices& variables)
      : design(design),
        variables(variables),
        is_held(design.x->dense() != nullptr),
        memory(is_held ? 8 * design.x->height() * length(variables) : 0),
        x(large_matrix<double>(design.x->height(), is_held ? length(variables) : 1)) {
    parallel_ranges(is_held ? x.cols() : 0, 64, [&](Index first, Index count) {
      for (Index slot = first; slot < first + count; ++slot) read(slot, slot);
    });
  }

  static Index column(Index slot, Index /*gene*/) { return slot; }
  static double center(Index /*gene*/) { return 0; }
  void add(const Combination<double>& slots, double* link) const {
    for (Index k = 0; k < length(slots.which); ++k)
      kernels<double>().add_scaled(slots.weights[k], values(slots.which[k]), link, x.rows());
  }
  double dot(Index slot, Index /*gene*/, const double* residual) const {
    return kernels<double>().dot(values(slot), residual, x.rows());
  }

  const double* values(Index slot) const { return is_held ? &x(0, slot) : read(slot, 0); }
  const double* read(Index slot, Index place) const {
    design.x->exact_column(design.gene_of(variables[slot]),
                           x.col(place).setZero().head(design.rows()));
    return &x(0, place);
  }

  const Design& design;
  const Indices& variables;
  bool is_held;
  Reservation memory;
  mutable MatrixD x;
};

SplitSolver::SplitSolver(const Design& design, const Split& split)
    : design_(design),
      family_(*design.trait.family),
      split_(split),
      set_(design, split),
      loss_(design.trait.new_loss<float>(split)) {
  family_.evaluate(loss_);
  set_.reweigh(family_.curvature(loss_.weight));
  if (design.unpenalised.empty()) return;
  start_from({}, {});
  compute_gradient();
  solve(Penalty(design.trait, split, 1, 0), 1e-6);
  predict();
}

void SplitSolver::hold_all(MatrixF gram) {
  const Solution start = solution();
  set_.hold_all(std::move(gram));
  start_from(start, {});
}

void SplitSolver::fit_slots() {
  beta_.setZero(set_.size());
  gradient_.setZero(padded(set_.size()));
  locked_.setZero(set_.size());
  factors_.resize(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot)
    factors_[slot] = design_.factors[design_.gene_of(set_.variables()[slot])];
}

void SplitSolver::start_from(const Solution& solution, Indices candidates) {
  candidates.insert(candidates.end(), solution.which.begin(), solution.which.end());
  for (Index link = 0; link < family_.links(); ++link) {
    for (const Index gene : design_.unpenalised)
      candidates.push_back(gene + design_.genes() * link);
  }
  set_.admit(candidates);
  fit_slots();
  for (Index k = 0; k < length(solution.which); ++k) {
    beta_[set_.slot_of(solution.which[k])] = solution.weights[k];
  }
  if (solution.intercepts.size() > 0) loss_.intercepts = solution.intercepts;
}

void SplitSolver::set_gradient(const float* products) {
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const Index variable = set_.variables()[slot];
    gradient_[slot] = products[variable] * split_.inverse_scale[design_.gene_of(variable)];
  }
}

void SplitSolver::compute_gradient() {
  predict();
  update_gradient(Rounded{*design_.x, split_}, loss_);
}

void SplitSolver::lock_zeros() {
  locked_ = (beta_.array() == 0 && factors_.array() > 0).cast<float>() * 1e30F;
}

QuadraticProblem SplitSolver::problem(Penalty penalty) {
  l1_ = locked_ + static_cast<float>(penalty.l1) * factors_;
  l2_ = static_cast<float>(penalty.l2) * factors_;
  return {set_.curvature(), l1_.data(), l2_.data(), beta_.data(), gradient_.data()};
}

// Where a covariate separates the trait there is next to no curvature, and a Newton step has no
// end. So coefficients are tied to where they are, the more loosely the smaller the `worst`
// violation is (Levenberg 1944). That moves no solution.
QuadraticProblem SplitSolver::damped(Penalty penalty, double worst) {
  const QuadraticProblem posed = problem(penalty);
  const auto tie = static_cast<float>(0.02 * worst);
  l2_.array() += tie;
  gradient_.head(set_.size()) += tie * beta_.cast<float>();
  return posed;
}

void SplitSolver::extrapolate(const Solution& earlier, double ratio, Penalty penalty) {
  // On sparse genes, a trial step costs more than the sweep that it would save.
  if (set_.is_sparse()) return;
  VectorD moved = beta_;
  for (Index k = 0; k < length(earlier.which); ++k) {
    const Index slot = set_.slot_of(earlier.which[k]);
    if (slot >= 0) moved[slot] -= earlier.weights[k];
  }
  iterative_.try_direction(problem(penalty), (ratio * moved).cast<float>());
}

// An exact solve costs the cube of the nonzero coefficients, so the more there are, the longer the
// iterative solver is given first. Once it has failed, it sits out a few turns.
bool SplitSolver::solve_quadratic(const QuadraticProblem& posed, double tolerance) {
  const auto nonzero = [&] { return (beta_.array() != 0).count(); };
  if (!(collinear_ && nonzero() < 64) && --exact_turns_ < 0) {
    if (iterative_.solve(posed, tolerance, 4 + static_cast<int>(nonzero()) / 16)) return true;
    collinear_ = true;
    exact_turns_ = 8;
  }
  constexpr Index affordable = 1000;
  return (nonzero() < affordable && exact_.solve(posed, tolerance)) ||
         iterative_.solve(posed, tolerance);
}

bool SplitSolver::solve(Penalty penalty, double tolerance) {
  if (family_.is_quadratic()) return solve_quadratic(problem(penalty), tolerance);
  return newton(Rounded{*design_.x, split_}, loss_, penalty, tolerance) <= tolerance;
}

double SplitSolver::polish(Penalty penalty, double tolerance) {
  const Exact exact(design_, set_.variables());
  Loss<double> loss = design_.trait.new_loss<double>(split_);
  loss.intercepts = loss_.intercepts;
  const double worst = newton(exact, loss, penalty, tolerance);
  loss_.intercepts = loss.intercepts;
  loss_.residual = loss.residual.cast<float>();
  return worst;
}

// Proximal Newton steps on the exact gradient. The curvature is rebuilt only when progress slows,
// and for a quadratic loss the steps just remove the rounding in it.
template <class Source, class T>
double SplitSolver::newton(const Source& source, Loss<T>& loss, Penalty penalty, double tolerance) {
  constexpr int most_steps = 100;
  constexpr double rounding = sizeof(T) > 4 ? 1e-11 : 1e-6;
  const bool curved = !family_.is_quadratic();
  VectorD accepted = beta_, accepted_intercepts = loss.intercepts;
  double accepted_objective = std::numeric_limits<double>::infinity();
  double accepted_worst = accepted_objective;
  for (int step = 0;; ++step) {
    update_link(source, loss);
    const auto sizes = beta_.array().abs();
    const double objective =
        family_.value(loss) +
        (factors_.array().cast<double>() * sizes * (penalty.l1 + penalty.l2 / 2 * sizes)).sum();
    if (!(objective <= accepted_objective + rounding) && step > 0 && step <= most_steps) {
      beta_ = step < most_steps ? ((beta_ + accepted) / 2).eval() : accepted;
      loss.intercepts = accepted_intercepts;
      // A quadratic's step overshoots only if rounding has taken from its curvature.
      if (!curved) exact_.stiffen();
      continue;
    }
    update_gradient(source, loss);
    const double worst = worst_violation(problem(penalty));
    if (worst <= tolerance || step >= most_steps) return worst;
    if (curved && worst > 0.35 * accepted_worst) {
      set_.reweigh(family_.curvature(loss.weight.template cast<float>()));
    }
    accepted = beta_;
    accepted_intercepts = loss.intercepts;
    accepted_objective = objective;
    accepted_worst = worst;
    const double target = std::max(0.5 * tolerance, (curved ? 0.05 : 1e-4) * worst);
    if (!solve_quadratic(curved ? damped(penalty, worst) : problem(penalty), target))
      step = std::min(step + most_steps / 3, most_steps - 1);
  }
}

// One link's coefficients of the source's columns; returns what centring subtracts from their sum.
template <class Source, class T>
double SplitSolver::combine(const Source& source, Index link, Combination<T>& out) const {
  double offset = 0;
  out.clear();
  out.which.reserve(set_.size());
  out.weights.reserve(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const Index gene = set_.variables()[slot] - link * design_.genes();
    if (beta_[slot] == 0 || gene < 0 || gene >= design_.genes()) continue;
    const double weight = beta_[slot] * split_.inverse_scale[gene];
    out.add(source.column(slot, gene), static_cast<T>(weight));
    offset += weight * source.center(gene);
  }
  return offset;
}

template <class Source, class T>
void SplitSolver::update_link(const Source& source, Loss<T>& loss) {
  Combination<T> genes;
  for (Index link = 0; link < family_.links(); ++link) {
    const double offset = combine(source, link, genes);
    source.add(
        genes,
        loss.link.col(link).setConstant(static_cast<T>(loss.intercepts[link] - offset)).data());
  }
  family_.evaluate(loss);
}

template <class Source, class T>
void SplitSolver::update_gradient(const Source& source, const Loss<T>& loss) {
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const Index variable = set_.variables()[slot], gene = design_.gene_of(variable);
    const T along = source.dot(slot, gene, &loss.residual(0, design_.link_of(variable)));
    gradient_[slot] = static_cast<float>(along) * split_.inverse_scale[gene];
  }
}

void SplitSolver::predict() { update_link(Rounded{*design_.x, split_}, loss_); }

// The genes are centred, so a quadratic loss's intercept does not move.
void SplitSolver::predict_held_out() {
  Combination<float> genes;
  const double offset = combine(Rounded{*design_.x, split_}, 0, genes);
  auto held = loss_.link.col(0).segment(split_.held_begin, split_.held_count);
  held.setConstant(static_cast<float>(loss_.intercepts[0] - offset));
  design_.x->add(genes, split_, held.data(), split_.held_begin, split_.held_count);
}

Solution SplitSolver::solution() const {
  Solution nonzero;
  nonzero.which.reserve(set_.size());
  nonzero.weights.reserve(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (beta_[slot] != 0) nonzero.add(set_.variables()[slot], beta_[slot]);
  }
  nonzero.intercepts = loss_.intercepts;
  return nonzero;
}

}  // namespace omicsplan
