#include "core/study/replicate.h"

#include "core/penalized/folds.h"

namespace omicsplan {
namespace {

void fit_methods(const Population& population, const Draw& draw, Index folds,
                 const std::vector<RegressionMethod>& methods, Replicate& result) {
  const Sample sample = population.training(draw);
  if (sample.y.minCoeff() == sample.y.maxCoeff()) {
    result.error = "The trait has only one value in the training rows.";
    return;
  }
  const Trait trait(sample.y, population.family,
                    draw_folds(sample.y, population.family, folds, draw.seed));
  const Design design(columns_of(sample.x), trait);
  result.gene_sd.resize(design.genes());
  for (Index gene = 0; gene < design.genes(); ++gene)
    result.gene_sd[gene] = design.moments[gene].sd;
  for (const RegressionMethod& method : methods) {
    result.fits.push_back(fit_regression(design, method));
  }
}

}  // namespace

Replicate run_replicate(const Population& population, const Draw& draw, Index folds,
                        const std::vector<RegressionMethod>& methods) {
  Replicate result;
  fit_methods(population, draw, folds, methods, result);
  if (!result.error.empty()) return result;
  MatrixD coefficients(result.gene_sd.size(), length(methods));
  for (Index k = 0; k < length(methods); ++k) coefficients.col(k) = result.fits[k].coefficients;
  const Sample test = population.projected_test(draw, coefficients);
  result.test_y = test.y;
  result.test_links = test.x.cast<double>();
  for (Index k = 0; k < length(methods); ++k) {
    result.test_links.col(k).array() += result.fits[k].intercept;
  }
  return result;
}

}  // namespace omicsplan
