#pragma once

#include "core/random.h"

namespace omicsplan {

// Rotates loadings, given in units of each gene's noise, so that as many as possible are near zero.
MatrixF rotate_to_sparsity(MatrixF loadings, Index cells, Random& random);

}  // namespace omicsplan
