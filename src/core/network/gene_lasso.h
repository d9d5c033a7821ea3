// One gene's regression on its working set, with W as the Gram matrix.
#pragma once

#include "core/linalg/quadratic.h"
#include "core/network/block.h"

namespace omicsplan {

struct GeneLasso {
  void add(Index other, double slope);

  // `gram` holds the lower triangle of W on `others`, with columns of padded length. `target` is
  // the gene's column of S.
  void solve(const Block& block, const float* target, float* gram, QuadraticSolver& solver,
             double tolerance);
  Combination<float> support() const;

  // `excess` is how far each entry of the gene's column lies outside the box. Returns the worst of
  // the genes that are added.
  float add_violators(Eigen::ArrayXf& excess, double tolerance);
  // Drops the genes that are well inside the box, and notes the residual variance.
  void tidy(const Block& block, const float* target, const float* column);

  Index gene = 0;
  Indices others;  // in rising order
  std::vector<double> slopes;
  double variance = 1;
  float change = 0;  // the largest in its column of W, when that was last set
};

// Each edge is the mean of what its two genes' lassos say.
SparseSymmetric precision_of(const std::vector<GeneLasso>& lassos);

}  // namespace omicsplan
