#include "core/study/replicate.h"

#include "core/data/folds.h"

namespace omicsplan {

Replicate run_replicate(const Population& population, const Draw& draw, Index folds,
                        const std::vector<RegressionMethod>& methods) {
  const auto& [family, links] = population.outcome;
  Replicate result;
  VectorD means, intercepts(links * length(methods));
  {
    const Sample sample = population.training(draw);
    if (sample.y.col(0).minCoeff() == sample.y.col(0).maxCoeff()) {
      result.error = "The trait has only one value in the training rows.";
      return result;
    }
    const Trait trait(family, {sample.y, sample.weights, links},
                      draw_folds(sample.y, family, sample.subjects, folds, draw.seed));
    const Design design(sample.input, trait, population.factors);
    means.resize(design.genes());
    result.gene_sd.resize(design.genes());
    for (Index gene = 0; gene < design.genes(); ++gene) {
      means[gene] = design.x->moments[gene].mean;
      result.gene_sd[gene] = design.x->moments[gene].sd;
    }
    result.coefficients.setZero(design.genes(), intercepts.size());
    result.y = sample.y;
    result.held_out.resize(design.rows(), intercepts.size());
    for (Index m = 0; m < length(methods); ++m) {
      const LinearFit fit = fit_regression(design, methods[m]);
      const Solution& chosen = fit.path.solutions[fit.path.best];
      double* own = &result.coefficients(0, m * links);
      for (Index k = 0; k < length(chosen.which); ++k) own[chosen.which[k]] = chosen.weights[k];
      intercepts.segment(m * links, links) = chosen.intercepts;
      result.held_out.middleCols(m * links, links) = fit.held_out;
      result.converged.push_back(fit.converged);
    }
  }
  const Projection test = population.projected_test(draw, result.coefficients, means);
  result.test_y = test.y;
  result.test_links = test.links.rowwise() + intercepts.transpose();
  return result;
}

}  // namespace omicsplan
