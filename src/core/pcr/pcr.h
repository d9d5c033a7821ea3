// Regressions on principal components. Both report coefficients of the design's own genes.
#pragma once

#include "core/penalized/penalized.h"

namespace omicsplan {

struct PcrOptions {
  double variance = 0.9;
  bool per_fold = true;  // else the components of all rows serve every fold
};

// A cross-validated lasso on the leading components, and the unpenalised genes as they are.
LinearFit fit_pcr(const Design& design, const PcrOptions& options, bool keeps_path);

// A penalised fit on a few leading components together with what they leave of each gene
// (Fan, Ke and Wang 2020). The components are computed once.
LinearFit fit_with_components(const Design& design, const PenalizedOptions& options);

}  // namespace omicsplan
