#include "core/study/methods.h"

namespace omicsplan {
namespace {

LinearFit fit_standardised(const Design& design, const RegressionMethod& method) {
  if (method.variant == "pcr") return fit_pcr(design, method.pcr);
  if (method.variant == "relaxed") return fit_relaxed(design, method.penalized);
  if (method.variant == "adaptive") return fit_adaptive(design, method.penalized);
  if (method.variant == "components") return fit_with_components(design, method.penalized);
  return fit_penalized(design, method.penalized);
}

}  // namespace

LinearFit fit_regression(const Design& design, const RegressionMethod& method) {
  LinearFit fit = fit_standardised(design, method);
  restore_units(design, fit);
  return fit;
}

}  // namespace omicsplan
