#include "core/study/methods.h"

#include <stdexcept>

namespace omicsplan {
namespace {

LinearFit fit_standardised(const Design& design, const RegressionMethod& method) {
  if (method.variant == "plain") return fit_penalized(design, method.penalized);
  if (method.variant == "pcr") return fit_pcr(design, method.pcr, method.penalized.keeps_path);
  if (method.variant == "relaxed") return fit_relaxed(design, method.penalized);
  if (method.variant == "adaptive") return fit_adaptive(design, method.penalized);
  if (method.variant == "components") return fit_with_components(design, method.penalized);
  throw std::invalid_argument("There is no method " + method.variant + ".");
}

}  // namespace

LinearFit fit_regression(const Design& design, const RegressionMethod& method) {
  LinearFit fit = fit_standardised(design, method);
  const Units& units = design.trait.family->units();
  const VectorD& offset_means = design.trait.family->offset_means();
  for (Solution& solution : fit.path.solutions) {
    for (double& weight : solution.weights) weight *= units.link;
    solution.intercepts =
        units.origin + units.link * solution.intercepts.array() - offset_means.array();
  }
  fit.held_out.rowwise() -= offset_means.transpose();
  fit.path.coordinates *= static_cast<float>(units.link);
  // Last, since any later rounding of a slope would move the fit by its gene's mean.
  unscale_genes(design, fit.path);
  return fit;
}

}  // namespace omicsplan
