// The eigenvalues of a dense symmetric matrix, largest first, and as many vectors as are wanted.
#pragma once

#include "core/types.h"

namespace omicsplan {

struct Tridiagonal {
  VectorD diagonal;
  VectorD beside;  // entry i couples i and i + 1; the last is zero
};

class SymmetricEigen {
 public:
  // Reads the lower triangle.
  explicit SymmetricEigen(MatrixF matrix);

  VectorD values() const { return scale_ * unit_values_; }
  MatrixF leading_vectors(Index count) const;

 private:
  MatrixF reflectors_;
  Tridiagonal reduced_;  // divided by scale_, so that its largest entry is 1
  double scale_;
  VectorD unit_values_;
};

}  // namespace omicsplan
