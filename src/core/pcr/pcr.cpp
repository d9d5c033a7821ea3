#include "core/pcr/pcr.h"

#include <algorithm>
#include <atomic>

#include "core/parallel.h"
#include "core/pcr/components.h"

namespace omicsplan {
namespace {

// The variables of a derived design are centred already, so only their scale is undone.
VectorF unscaled(const Design& derived, const VectorD& coefficients) {
  VectorF weights(coefficients.size());
  for (Index k = 0; k < weights.size(); ++k) {
    weights[k] = static_cast<float>(coefficients[k] * derived.moments[k].inverse_sd());
  }
  return weights;
}

// `scores` are those of all rows; each fold gets components of its own.
LinearFit fit_per_fold(const Design& design, const Design& scores, double variance) {
  Curve curve(design.trait, make_grid(scores, scores.whole(), 1, {}), 1);
  std::atomic<bool> converged{true};
  Progress progress(static_cast<double>(design.trait.folds()));
  parallel_for(design.trait.folds(), [&](Index fold) {
    Components components(design, design.splits[fold]);
    components.keep(components.count_for(variance));
    const MatrixF values = components.scores();
    const Design fold_scores(values, design.trait);
    if (!solve_paths(fold_scores, {fold_scores.splits[fold]}, 1, curve).converged)
      converged = false;
    progress.advance();
  });
  Paths paths = solve_paths(scores, {scores.whole()}, 1, curve);
  paths.converged = paths.converged && converged;
  curve.score_through(curve.grid().size());
  return finish_fit(scores, scores.whole(), curve, paths);
}

}  // namespace

LinearFit fit_pcr(const Design& design, const PcrOptions& options) {
  Components components(design, design.whole());
  components.keep(components.count_for(options.variance));
  const MatrixF values = components.scores();
  const Design scores(values, design.trait);
  LinearFit fit =
      options.per_fold ? fit_per_fold(design, scores, options.variance) : fit_penalized(scores, {});
  fit.components = values.cols();
  fit.coefficients = components.on_genes(unscaled(scores, fit.coefficients)).cast<double>();
  return fit;
}

LinearFit fit_with_components(const Design& design, const PenalizedOptions& options) {
  constexpr Index most_components = 20;
  Components components(design, design.whole());
  const Index limit = std::min({most_components, design.rows() / 5, design.genes() / 2});
  const Index count = std::max<Index>(1, std::min(components.count_above_noise(), limit));
  components.keep(count);
  const MatrixF loadings = components.on_genes(MatrixF::Identity(count, count));

  MatrixF values = large_matrix<float>(design.rows(), count + design.genes());
  values << components.scores(), design.x.topRows(design.rows());
  add_product(values.rightCols(design.genes()), values.leftCols(count), loadings.transpose(), -1);
  // What is left of a gene that the components span is rounding, which must not be scaled up.
  for (Index j = count; j < values.cols(); ++j) {
    if (values.col(j).cwiseAbs().maxCoeff() < 1e-3F) values.col(j).setZero();
  }
  const Design augmented(values, design.trait);

  LinearFit fit = fit_penalized(augmented, options);
  const VectorF weights = unscaled(augmented, fit.coefficients);
  const VectorF own = weights.tail(design.genes());
  const VectorF shared = weights.head(count) - product(loadings.transpose(), own);
  fit.coefficients = (own + product(loadings, shared)).cast<double>();
  fit.components = count;
  return fit;
}

}  // namespace omicsplan
