// How much guides that do nothing still differ, as through clones or off-target cuts.
#pragma once

#include "core/types.h"

namespace omicsplan {

// Each feature's variance between the control guides, beyond what their cells explain.
//
// `means` are features by guides, in units of a cell's standard deviation, and `cells` are the
// guides' sizes. A few guides say little about one feature, so this is the posterior mean under a
// prior that all features teach: a mixture of multiples of the columns of `shapes`.
VectorD between_guide_variances(const MatrixD& means, const VectorD& cells, const MatrixD& shapes);

}  // namespace omicsplan
