#include "core/pcr/pcr.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/parallel.h"
#include "core/penalized/components.h"

namespace omicsplan {
namespace {

// A design of components' scores, followed by genes of another design with their penalty factors.
struct Derived {
  Derived(const Design& parent, MatrixF columns, const Indices& genes)
      : values(std::move(columns)),
        design({columns_of(values), {}, true}, parent.trait, factors(parent, genes)) {}

  VectorD factors(const Design& parent, const Indices& genes) const {
    VectorD result = VectorD::Ones(values.cols());
    for (Index k = 0; k < length(genes); ++k)
      result[result.size() - length(genes) + k] = parent.factors[genes[k]];
    return result;
  }

  MatrixF values;
  Design design;
};

MatrixF beside_genes(const Design& design, const Split& split, const MatrixF& scores,
                     const Indices& genes) {
  MatrixF values = large_matrix<float>(design.rows(), scores.cols() + length(genes));
  values.leftCols(scores.cols()) = scores;
  copy_genes(design, split, genes, values.rightCols(length(genes)));
  return values;
}

// Rewrites a path on a derived design for the genes.
void to_genes(const Design& derived, Path& path, const GeneMap& map) {
  unscale_genes(derived, path);
  MatrixF weights =
      path.basis.size() > 0
          ? product(path.basis, path.coordinates)
          : MatrixF::Zero(derived.genes(), derived.trait.links() * length(path.solutions));
  for (Index position = 0; position < length(path.solutions); ++position) {
    Solution& solution = path.solutions[position];
    float* own = &weights(0, position * derived.trait.links());
    for (Index k = 0; k < length(solution.which); ++k)
      own[solution.which[k]] = static_cast<float>(solution.weights[k]);
    solution.clear();
  }
  span(path, std::move(weights), map);
  path.spell_out(path.best);
}

// `scores` are those of all rows; each fold gets components of its own.
LinearFit fit_per_fold(const Design& design, const Design& scores, double variance,
                       bool keeps_path) {
  Curve curve(design.trait, make_grid(scores, scores.whole(), 1, {}), 1);
  Indices unconverged(design.trait.folds());
  Progress progress(static_cast<double>(design.trait.folds()));
  parallel_for(design.trait.folds(), [&](Index fold) {
    const Split& split = design.splits()[fold];
    Components components(design, split);
    components.keep(components.count_for(variance));
    const Derived own(design, beside_genes(design, split, components.scores(), design.unpenalised),
                      design.unpenalised);
    unconverged[fold] =
        solve_paths(own.design, {own.design.splits()[fold]}, 1, curve).first_unconverged;
    progress.advance();
  });
  Paths paths = solve_paths(scores, {scores.whole()}, 1, curve);
  for (const Index position : unconverged)
    paths.first_unconverged = std::min(paths.first_unconverged, position);
  curve.score();
  return finish_fit(scores, scores.whole(), curve, paths, keeps_path);
}

}  // namespace

LinearFit fit_pcr(const Design& design, const PcrOptions& options, bool keeps_path) {
  Components components(design, design.whole());
  const Index count = components.count_for(options.variance);
  components.keep(count);
  const Indices& kept = design.unpenalised;
  const Derived scores(design, beside_genes(design, design.whole(), components.scores(), kept),
                       kept);
  LinearFit fit = options.per_fold
                      ? fit_per_fold(design, scores.design, options.variance, keeps_path)
                      : fit_penalized(scores.design, {{1}, {}, keeps_path});
  fit.components = count;
  to_genes(scores.design, fit.path, [&](const MatrixF& weights) {
    MatrixF genes = components.on_genes(weights.topRows(count));
    for (Index k = 0; k < length(kept); ++k) genes.row(kept[k]) = weights.row(count + k);
    return genes;
  });
  return fit;
}

LinearFit fit_with_components(const Design& design, const PenalizedOptions& options) {
  constexpr Index most_components = 20;
  Components components(design, design.whole());
  const Index limit = std::min({most_components, design.rows() / 5, design.genes() / 2});
  const Index count = std::max<Index>(1, std::min(components.count_above_noise(), limit));
  components.keep(count);
  const MatrixF loadings = components.on_genes(MatrixF::Identity(count, count));

  Indices genes(design.genes());
  std::iota(genes.begin(), genes.end(), 0);
  MatrixF values = beside_genes(design, design.whole(), components.scores(), genes);
  add_product(values.rightCols(design.genes()), values.leftCols(count), loadings.transpose(), -1);
  // What is left of a gene that the components span is rounding, which must not be scaled up.
  for (Index j = count; j < values.cols(); ++j) {
    if (values.col(j).cwiseAbs().maxCoeff() < 1e-3F) values.col(j).setZero();
  }
  const Derived augmented(design, std::move(values), genes);

  LinearFit fit = fit_penalized(augmented.design, options);
  fit.components = count;
  to_genes(augmented.design, fit.path, [&](const MatrixF& weights) {
    MatrixF own = weights.bottomRows(design.genes());
    add_product(own, loadings,
                MatrixF(weights.topRows(count) - product(loadings.transpose(), own)));
    return own;
  });
  return fit;
}

}  // namespace omicsplan
