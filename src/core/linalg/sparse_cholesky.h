// The Cholesky factor of a sparse precision matrix, with a sparse head and a dense core.
#pragma once

#include "core/linalg/elimination.h"

namespace omicsplan {

Elimination cholesky_pattern(const SparseSymmetric& precision);

class SparseCholesky {
 public:
  explicit SparseCholesky(const SparseSymmetric& precision);

  // Either gives up the core's factor to make room, so only one can be called, once.
  MatrixD take_core_root();  // lower triangular; its Gram matrix is the core's covariance
  MatrixF take_inverse();    // of the matrix, by position

  Elimination pattern;
  bool definite = false;  // if not, the rest is rubbish
  double log_determinant = 0;
  Regressions regressions;

 private:
  MatrixD core_factor_;
};

}  // namespace omicsplan
