// Eigenvalues and eigenvectors of symmetric matrices, largest first, in single precision.
#pragma once

#include <functional>

#include "core/types.h"

namespace omicsplan {

struct Eigenpairs {
  VectorD values;
  MatrixF vectors;
};

// All of them. Reads the lower triangle.
Eigenpairs symmetric_eigenpairs(MatrixF matrix);

// The leading `count` of a positive semidefinite matrix known by its products with blocks of
// vectors: Rayleigh-Ritz on a block Krylov space of `depth` products (Musco and Musco 2015).
Eigenpairs leading_eigenpairs(const std::function<MatrixF(const MatrixF&)>& multiply, Index size,
                              Index count, Index depth);

}  // namespace omicsplan
