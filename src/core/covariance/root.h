// Upper triangular roots R of covariance matrices R'R, written into memory of the caller's.
// `jitter` is added to the diagonal. Each returns false if the result is not positive definite.
#pragma once

#include "core/linalg/cholesky.h"

namespace omicsplan {

// The jitter and the asymmetry are on the scale of correlations.
bool covariance_root(const MatrixView<double>& covariance, double jitter, BlockD root);
double asymmetry(const MatrixView<double>& covariance);

// Of the Gram matrix of `loadings`.
bool gram_root(const MatrixView<double>& loadings, double jitter, BlockD root);

}  // namespace omicsplan
