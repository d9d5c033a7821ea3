// The parts of a permutation test that do not depend on its statistics.
#pragma once

#include "core/types.h"

namespace omicsplan {

// The columns of `residuals`, and then those of each shuffle of its rows within `blocks`. As in
// Freedman and Lane (1983), the `basis` is taken out again. All have unit length, or are zero.
// With no blocks each is a random rotation instead, which is exact for normal data and serves
// samples too few to shuffle (Langsrud 2005). The shuffles are always the same, so that a test
// depends on its data alone.
MatrixF with_shuffles(const MatrixD& residuals, const MatrixD& basis, const Indices& blocks,
                      Index shuffles);

// The p-value of the most extreme of several statistics (Westfall and Young 1993). Each has its
// observed value first, and then one for each shuffle; larger is more extreme.
double smallest_p_value(const std::vector<VectorD>& statistics);

}  // namespace omicsplan
