// The Cholesky factor of a sparse precision matrix, with a sparse head and a dense core.
#pragma once

#include "core/linalg/elimination.h"

namespace omicsplan {

Elimination cholesky_pattern(const SparseSymmetric& precision);

struct SparseCholesky {
  explicit SparseCholesky(const SparseSymmetric& precision);

  // The inverse of the matrix, by position. It gives up core_root to make room.
  MatrixF take_inverse();

  Elimination pattern;
  bool definite = false;  // if not, the rest is rubbish
  double log_determinant = 0;
  Regressions regressions;
  MatrixD core_root;  // lower triangular; its Gram matrix is the core's covariance
};

}  // namespace omicsplan
