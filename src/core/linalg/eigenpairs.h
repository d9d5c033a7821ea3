// The leading eigenvalues and eigenvectors of a matrix too large to form, in single precision.
#pragma once

#include <functional>

#include "core/types.h"

namespace omicsplan {

struct Eigenpairs {
  VectorD values;
  MatrixF vectors;
  double next_value = 0;  // a lower bound on the first one left out
};

// The leading `count` of a positive semidefinite matrix known by its products with blocks of
// vectors: Rayleigh-Ritz on a block Krylov space of `depth` products (Musco and Musco 2015). It
// restarts until each value is within 5% of an eigenvalue by its residual, and throws if none do.
Eigenpairs leading_eigenpairs(const std::function<MatrixF(const MatrixF&)>& multiply, Index size,
                              Index count, Index depth);

}  // namespace omicsplan
