// The Cholesky factor of a sparse precision matrix, with a sparse head and a dense core.
#pragma once

#include "core/linalg/elimination.h"

namespace omicsplan {

struct SparseCholesky {
  explicit SparseCholesky(const SparseSymmetric& precision);

  // Fills regressions.core_covariance, which only a few uses need.
  void invert_core();

  Elimination pattern;
  bool definite = false;  // if not, the rest is rubbish
  double log_determinant = 0;
  Regressions regressions;
  MatrixD core_root;  // lower triangular; its Gram matrix is the core's covariance
};

}  // namespace omicsplan
