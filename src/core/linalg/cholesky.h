// Dense Cholesky factors and inverses, by recursive halving so that the work is matrix products.
#pragma once

#include "core/types.h"

namespace omicsplan {

using BlockD = Eigen::Ref<MatrixD>;
using ConstBlockD = Eigen::Ref<const MatrixD>;

// Replaces a symmetric matrix, given by its lower triangle, with L such that it equals L L'.
// Returns false, leaving rubbish, when it is not positive definite.
bool factor_cholesky(BlockD matrix);

// The same for a positive semidefinite matrix. A variable that the earlier ones explain, up to
// single-precision rounding, gets a column of zeros.
void factor_semidefinite(BlockD matrix);

// Replaces L with its inverse.
void invert_lower(BlockD lower);

// The whole of (L L')^-1, from the inverse of L.
MatrixD inverse_from_inverse_factor(const ConstBlockD& inverse_lower);

}  // namespace omicsplan
