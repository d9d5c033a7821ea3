#include "core/penalized/penalized.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/parallel.h"
#include "core/penalized/ridge.h"

namespace omicsplan {
namespace {

// The share of the penalty by which a converged fit may miss its optimality conditions.
constexpr double promised_optimality = 0.01;

double optimality_unit(Penalty penalty) { return std::max(penalty.size(), 1e-6); }

LinearFit describe(const Curve& curve) {
  LinearFit fit;
  for (Index position = 0; position < length(curve.candidates); ++position) {
    if (curve.grid().wanted[position]) fit.candidates.push_back(curve.candidates[position]);
  }
  fit.chosen = curve.candidates[curve.best()];
  fit.held_out = curve.best_links();
  return fit;
}

void store(const Design& design, const Split& whole, const Solution& solution, LinearFit& fit) {
  fit.coefficients.setZero(design.genes());
  for (Index k = 0; k < length(solution.which); ++k) {
    const Index gene = solution.which[k];
    fit.coefficients[gene] = solution.weights[k] * whole.inverse_scale[gene];
  }
  fit.chosen.nonzero = length(solution.which);
}

// A relaxed fit keeps to the genes that it starts with.
void polish(const Design& design, const Split& whole, Solution solution, LinearFit& fit) {
  const Penalty penalty(design.trait, fit.chosen.alpha, fit.chosen.lambda * fit.chosen.relaxation);
  const double tolerance = std::max(2e-5 * penalty.size(), 1e-9);
  SplitSolver solver(design, whole);
  Indices candidates;
  double worst = 0;
  for (int round = 0; round < 20; ++round) {
    solver.start_from(solution, candidates);
    worst = solver.polish(penalty, tolerance);
    solution = solver.solution();
    if (fit.chosen.relaxation < 1) break;
    const VectorF gradient = gene_gradients(design, whole, solver.residual());
    double outside = 0;
    for (Index gene = 0; gene < design.genes(); ++gene) {
      const double excess = std::abs(gradient[gene]) - penalty.l1;
      if (solver.holds(gene) || gradient[gene] == 0 || excess < -0.01 * penalty.l1) continue;
      candidates.push_back(gene);
      outside = std::max(outside, excess);
    }
    worst = std::max(worst, outside);
    if (outside <= tolerance) break;
  }
  store(design, whole, solution, fit);
  fit.intercept = solver.intercept();
  fit.optimality = worst / optimality_unit(penalty);
  fit.converged = fit.converged && fit.optimality <= promised_optimality;
}

LinearFit fit_ridge(const Design& design, const std::vector<double>& lambdas) {
  Curve curve(design.trait, make_grid(design, design.whole(), 0, lambdas), 0);
  const Solution solution = solve_ridge(design, curve);
  for (Candidate& candidate : curve.candidates) candidate.nonzero = length(solution.which);
  LinearFit fit = describe(curve);
  store(design, design.whole(), solution, fit);

  const VectorF beta = fit.coefficients.cast<float>();
  Loss<float> loss(design.trait, design.whole());
  set_product(loss.link, design.x, beta);
  loss.fit_intercept();
  const VectorF gradient = gene_gradients(design, design.whole(), loss.residual);
  // Rounding alone leaves a gradient of about 1e-6, whatever the penalty.
  fit.optimality = (gradient - fit.chosen.lambda * beta).cwiseAbs().maxCoeff() /
                   std::max(Penalty(design.trait, 0, fit.chosen.lambda).size(), 2e-3);
  fit.converged = fit.optimality <= promised_optimality;
  return fit;
}

struct Tuned {
  Tuned(const Design& design, const std::vector<Split>& splits, double alpha,
        const std::vector<double>& lambdas)
      : curve(design.trait, make_grid(design, splits.back(), alpha, lambdas), alpha),
        paths(solve_paths(design, splits, alpha, curve)) {}

  Curve curve;
  Paths paths;
};

// Each position of the lasso's path up to `end`, refitted with its penalty times `relaxation`.
Paths relax(const Design& design, double alpha, double relaxation, const Paths& lasso,
            Curve& curve) {
  Paths relaxed = {std::vector<std::vector<Solution>>(design.splits.size()), lasso.converged};
  parallel_for(length(design.splits), [&](Index s) {
    const Split& split = design.splits[s];
    SplitSolver solver(design, split);
    for (Index position = 0; position < curve.grid().size(); ++position) {
      const Penalty penalty(design.trait, alpha, curve.grid().lambdas[position] * relaxation);
      solver.start_from(lasso.solutions[s][position], {});
      solver.lock_zeros();
      solver.compute_gradient();
      solver.solve(penalty, path_tolerance(penalty));
      solver.predict();
      std::copy_n(solver.link().data() + split.held_begin, split.held_count,
                  curve.held_out(split, position));
      relaxed.solutions[s].push_back(solver.solution());
    }
  });
  curve.score_through(curve.grid().size());
  for (Candidate& candidate : curve.candidates) candidate.relaxation = relaxation;
  return relaxed;
}

// Keeps the fit of least error, and the candidates of all.
void keep_better(std::optional<LinearFit>& best, LinearFit next) {
  if (best) {
    next.candidates.insert(next.candidates.begin(), best->candidates.begin(),
                           best->candidates.end());
    if (!(next.chosen.error < best->chosen.error)) {
      best->candidates = std::move(next.candidates);
      return;
    }
  }
  best = std::move(next);
}

LinearFit fit_relaxed_at(const Design& design, double alpha, const std::vector<double>& lambdas) {
  const Tuned lasso(design, design.splits, alpha, lambdas);
  std::optional<LinearFit> best = finish_fit(design, design.whole(), lasso.curve, lasso.paths);
  // With less shrinkage the best set of genes is smaller than the lasso's, not larger.
  Grid grid = lasso.curve.grid();
  grid.usual_end = lasso.curve.best() + 1;
  grid.lambdas.resize(grid.usual_end);
  grid.stops_early = false;
  for (const double relaxation : {0.5, 0.2, 0.02}) {
    Curve curve(design.trait, grid, alpha);
    const Paths paths = relax(design, alpha, relaxation, lasso.paths, curve);
    keep_better(best, finish_fit(design, design.whole(), curve, paths));
  }
  return *best;
}

LinearFit fit_adaptive_at(const Design& design, double alpha, const std::vector<double>& lambdas) {
  const Tuned first(design, design.splits, alpha, {});
  // Scaling a gene up is penalising it less. Each fold takes its weights from its own first fit.
  std::vector<Split> splits = design.splits;
  for (Index s = 0; s < length(splits); ++s) {
    const Solution& solution = first.paths.solutions[s][first.curve.best()];
    VectorF weights = VectorF::Zero(design.genes());
    for (Index k = 0; k < length(solution.which); ++k) {
      weights[solution.which[k]] = static_cast<float>(std::abs(solution.weights[k]));
    }
    splits[s].inverse_scale.array() *= weights.array() / std::max(weights.maxCoeff(), 1e-12F);
  }
  const Tuned second(design, splits, alpha, lambdas);
  return finish_fit(design, splits.back(), second.curve, second.paths);
}

LinearFit fit_plain_at(const Design& design, double alpha, const std::vector<double>& lambdas) {
  if (alpha == 0 && design.trait.family == Family::gaussian) return fit_ridge(design, lambdas);
  const Tuned tuned(design, design.splits, alpha, lambdas);
  return finish_fit(design, design.whole(), tuned.curve, tuned.paths);
}

LinearFit best_over_alphas(const Design& design, const PenalizedOptions& options,
                           decltype(fit_plain_at) fit_at) {
  std::optional<Progress> progress;
  if (options.alphas.size() > 1) progress.emplace(static_cast<double>(options.alphas.size()));
  std::optional<LinearFit> best;
  for (const double alpha : options.alphas) {
    keep_better(best, fit_at(design, alpha, options.lambdas));
    if (progress) progress->advance();
  }
  return std::move(*best);
}

}  // namespace

LinearFit finish_fit(const Design& design, const Split& whole, const Curve& curve,
                     const Paths& paths) {
  const std::vector<Solution>& solutions = paths.solutions.back();
  LinearFit fit = describe(curve);
  for (Index position = 0, k = 0; position < length(curve.candidates); ++position) {
    if (curve.grid().wanted[position])
      fit.candidates[k++].nonzero = length(solutions[position].which);
  }
  fit.converged = paths.converged;
  polish(design, whole, solutions[curve.best()], fit);
  return fit;
}

LinearFit fit_penalized(const Design& design, const PenalizedOptions& options) {
  return best_over_alphas(design, options, fit_plain_at);
}

LinearFit fit_adaptive(const Design& design, const PenalizedOptions& options) {
  return best_over_alphas(design, options, fit_adaptive_at);
}

LinearFit fit_relaxed(const Design& design, const PenalizedOptions& options) {
  return best_over_alphas(design, options, fit_relaxed_at);
}

void restore_units(const Design& design, LinearFit& fit) {
  const Moments& trait = design.trait.moments;
  fit.intercept = trait.mean + trait.sd * fit.intercept;
  for (Index gene = 0; gene < design.genes(); ++gene) {
    if (fit.coefficients[gene] == 0) continue;
    fit.coefficients[gene] *= trait.sd * design.moments[gene].inverse_sd();
    fit.intercept -= fit.coefficients[gene] * design.moments[gene].mean;
  }
}

}  // namespace omicsplan
