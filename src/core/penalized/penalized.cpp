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
// Rounding alone leaves a gradient of about 1e-6, so no ridge penalty counts as smaller than this.
constexpr double least_ridge = 2e-3;

// A gene that is in several links counts once.
Index count_genes(const Design& design, const Solution& solution) {
  std::vector<bool> seen(design.genes());
  Index count = 0;
  for (const Index variable : solution.which) {
    const Index gene = design.gene_of(variable);
    count += static_cast<Index>(!seen[gene] && design.factors[gene] > 0);
    seen[gene] = true;
  }
  return count;
}

// `all` has a solution for each position of the grid.
LinearFit describe(const Design& design, const Split& whole, const Curve& curve, Path all,
                   bool keeps_path) {
  const Index links = design.trait.links();
  // A solution that is not spelt out has every penalised gene that varies.
  const Index every = (design.factors.array() > 0 && whole.inverse_scale.array() > 0).count();
  LinearFit fit;
  Path& path = fit.path;
  for (Index position = 0; position < curve.grid().size(); ++position) {
    if (!curve.grid().wanted[position] || (!keeps_path && position != curve.best())) continue;
    Solution& solution = all.solutions[position];
    const Index kept = length(path.lambdas);
    fit.candidates.push_back(curve.candidates[position]);
    fit.candidates.back().nonzero = all.basis.size() > 0 ? every : count_genes(design, solution);
    if (position == curve.best()) path.best = kept;
    if (position == curve.simplest()) path.simplest = kept;
    for (Index k = 0; k < length(solution.which); ++k) {
      solution.weights[k] *= whole.inverse_scale[design.gene_of(solution.which[k])];
    }
    path.lambdas.push_back(curve.grid().lambdas[position]);
    path.solutions.push_back(std::move(solution));
    if (all.basis.size() > 0) {
      all.coordinates.middleCols(kept * links, links) =
          all.coordinates.middleCols(position * links, links).eval();
    }
  }
  if (keeps_path && all.basis.size() > 0) {
    path.basis = std::move(all.basis);
    path.coordinates = all.coordinates.leftCols(links * length(path.lambdas));
  }
  fit.chosen = fit.candidates[path.best];
  fit.held_out = curve.best_links();
  return fit;
}

// Returns the worst violation as a share of the penalty. A relaxed fit keeps to the genes that it
// starts with.
double polish(const Design& design, const Split& whole, const Candidate& at, Solution& solution,
              double least_size = 1e-6, double share = 2e-5) {
  const Penalty penalty(design.trait, whole, at.alpha, at.lambda * at.relaxation);
  const double size = std::max(penalty.size(), least_size);
  const double tolerance = std::max(share * size, 1e-9);
  SplitSolver solver(design, whole);
  Indices candidates;
  double worst = 0;
  for (int round = 0; round < 20; ++round) {
    solver.start_from(solution, candidates);
    worst = solver.polish(penalty, tolerance);
    solution = solver.solution();
    if (at.relaxation < 1) break;
    const VectorF gradient = gradients(design, whole, solver.residual());
    double outside = 0;
    for (Index variable = 0; variable < gradient.size(); ++variable) {
      const double bound = penalty.l1 * design.factors[design.gene_of(variable)];
      const double excess = std::abs(gradient[variable]) - bound;
      if (solver.holds(variable) || gradient[variable] == 0 || excess < -0.01 * bound) continue;
      candidates.push_back(variable);
      outside = std::max(outside, excess);
    }
    worst = std::max(worst, outside);
    if (outside <= tolerance) break;
  }
  return worst / size;
}

double ridge_optimality(const Design& design, double lambda, const Solution& solution) {
  const Split& whole = design.whole();
  MatrixF beta = MatrixF::Zero(design.genes(), design.trait.links());
  for (Index k = 0; k < length(solution.which); ++k)
    beta(solution.which[k]) = static_cast<float>(solution.weights[k]);
  Loss<float> loss = design.trait.new_loss<float>(whole);
  design.x->times(beta, Eigen::Map<MatrixF>(loss.link.data(), loss.link.rows(), beta.cols()));
  for (Index link = 0; link < beta.cols(); ++link) {
    design.x->impute_times(whole, &beta(0, link), &loss.link(0, link));
    // Sparse genes are stored uncentred.
    loss.link.col(link) +=
        static_cast<float>(solution.intercepts[link]) - beta.col(link).dot(whole.center);
  }
  design.trait.family->evaluate(loss);
  const Penalty penalty(design.trait, whole, 0, lambda);
  beta.array().colwise() *= static_cast<float>(penalty.l2) * design.factors.array();
  const VectorF pull =
      gradients(design, whole, loss.residual) - Eigen::Map<const VectorF>(beta.data(), beta.size());
  return pull.cwiseAbs().maxCoeff() / std::max(penalty.size(), least_ridge);
}

LinearFit fit_ridge(const Design& design, const PenalizedOptions& options) {
  Curve curve(design.trait, make_grid(design, design.whole(), 0, options.lambdas), 0);
  const bool quadratic = design.trait.family->is_quadratic();
  Path path = quadratic ? solve_ridge(design, curve)
                        : solve_curved_ridge(design, curve, options.keeps_path);
  path.spell_out(curve.best());
  const Candidate& chosen = curve.candidates[curve.best()];
  Solution& solution = path.solutions[curve.best()];
  double optimality = ridge_optimality(design, chosen.lambda, solution);
  // With next to no penalty, what single precision cannot hold begins to matter.
  if (!quadratic && chosen.lambda == 0) {
    optimality = polish(design, design.whole(), chosen, solution);
  } else if (optimality > promised_optimality / 5) {
    optimality = polish(design, design.whole(), chosen, solution, least_ridge, 1e-3);
  }
  LinearFit fit = describe(design, design.whole(), curve, std::move(path), options.keeps_path);
  fit.optimality = optimality;
  fit.converged = fit.optimal = optimality <= promised_optimality;
  return fit;
}

struct Tuned {
  Tuned(const Design& design, const std::vector<Split>& splits, double alpha,
        const std::vector<double>& lambdas, Kept kept)
      : curve(design.trait, make_grid(design, splits.back(), alpha, lambdas), alpha),
        paths(solve_paths(design, splits, alpha, curve, kept)) {
    curve.score();
  }

  Curve curve;
  Paths paths;
};

// Each position of the lasso's path that `curve` has, refitted with its penalty times `relaxation`.
Paths relax(const Design& design, double alpha, double relaxation, const Paths& lasso,
            Curve& curve) {
  Paths relaxed = {std::vector<std::vector<Solution>>(design.splits().size()),
                   lasso.first_unconverged};
  parallel_for(length(design.splits()), [&](Index s) {
    const Split& split = design.splits()[s];
    SplitSolver solver(design, split);
    for (Index position = 0; position < curve.grid().size(); ++position) {
      const Penalty penalty(design.trait, split, alpha,
                            curve.grid().lambdas[position] * relaxation);
      solver.start_from(lasso.solutions[s][position], {});
      solver.lock_zeros();
      solver.compute_gradient();
      solver.solve(penalty, path_tolerance(split, penalty));
      solver.predict();
      curve.record(split, position, solver.link());
      relaxed.solutions[s].push_back(solver.solution());
    }
  });
  curve.score();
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

LinearFit fit_relaxed_at(const Design& design, double alpha, const PenalizedOptions& options) {
  const Tuned lasso(design, design.splits(), alpha, options.lambdas, {options.whole_path, true});
  std::optional<LinearFit> best =
      finish_fit(design, design.whole(), lasso.curve, lasso.paths, options.keeps_path);
  // With less shrinkage the best set of genes is smaller than the lasso's, not larger.
  Grid grid = lasso.curve.grid();
  grid.lambdas.resize(lasso.curve.best() + 1);
  for (const double relaxation : {0.5, 0.2, 0.02}) {
    Curve curve(design.trait, grid, alpha);
    const Paths paths = relax(design, alpha, relaxation, lasso.paths, curve);
    keep_better(best, finish_fit(design, design.whole(), curve, paths, options.keeps_path));
  }
  return *best;
}

LinearFit fit_adaptive_at(const Design& design, double alpha, const PenalizedOptions& options) {
  const Tuned first(design, design.splits(), alpha, {}, {false, true});
  // Scaling a gene up is penalising it less. Each fold takes its weights from its own first fit.
  std::vector<Split> splits = design.splits();
  for (Index s = 0; s < length(splits); ++s) {
    const Solution& solution = first.paths.solutions[s][first.curve.best()];
    VectorF weights = VectorF::Zero(design.genes());
    for (Index k = 0; k < length(solution.which); ++k) {
      const Index gene = design.gene_of(solution.which[k]);
      if (design.factors[gene] > 0)
        weights[gene] += static_cast<float>(std::abs(solution.weights[k]));
    }
    weights /= std::max(weights.maxCoeff(), 1e-12F);
    for (const Index gene : design.unpenalised) weights[gene] = 1;
    splits[s].inverse_scale.array() *= weights.array();
  }
  const Tuned second(design, splits, alpha, options.lambdas, {options.whole_path});
  return finish_fit(design, splits.back(), second.curve, second.paths, options.keeps_path);
}

LinearFit fit_plain_at(const Design& design, double alpha, const PenalizedOptions& options) {
  if (alpha == 0) return fit_ridge(design, options);
  const Tuned tuned(design, design.splits(), alpha, options.lambdas, {options.whole_path});
  return finish_fit(design, design.whole(), tuned.curve, tuned.paths, options.keeps_path);
}

LinearFit best_over_alphas(const Design& design, const PenalizedOptions& options,
                           decltype(fit_plain_at) fit_at) {
  std::optional<Progress> progress;
  if (options.alphas.size() > 1) progress.emplace(static_cast<double>(options.alphas.size()));
  std::optional<LinearFit> best;
  for (const double alpha : options.alphas) {
    keep_better(best, fit_at(design, alpha, options));
    if (progress) progress->advance();
  }
  return std::move(*best);
}

}  // namespace

LinearFit finish_fit(const Design& design, const Split& whole, const Curve& curve,
                     const Paths& paths, bool keeps_path) {
  Path path;
  path.solutions = paths.solutions.back();
  const Indices chosen = keeps_path && curve.simplest() != curve.best()
                             ? Indices{curve.best(), curve.simplest()}
                             : Indices{curve.best()};
  VectorD optimality(length(chosen));
  parallel_for(length(chosen), [&](Index k) {
    optimality[k] = polish(design, whole, curve.candidates[chosen[k]], path.solutions[chosen[k]]);
  });
  LinearFit fit = describe(design, whole, curve, std::move(path), keeps_path);
  fit.optimality = optimality[0];
  // Near no penalty, classes or survival times can separate beyond any precision. That is no fault
  // of the chosen fit if the error there is already clearly worse.
  const Index failed = paths.first_unconverged;
  const bool harmless = failed >= curve.grid().size() ||
                        (failed > curve.best() && curve.candidates[failed].error >
                                                      fit.chosen.error + fit.chosen.standard_error);
  fit.optimal = fit.optimality <= promised_optimality;
  fit.converged = harmless && fit.optimal;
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

}  // namespace omicsplan
