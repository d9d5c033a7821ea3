// One connected block of a graphical lasso:
//   maximise  log det O - tr(S O) - sum over i != j of (half[i] + half[j]) |O_ij|.
// Its dual maximises log det W over the box |W_ij - S_ij| <= half[i] + half[j], with W = O^-1.
#pragma once

#include <algorithm>

#include "core/linalg/elimination.h"

namespace omicsplan {

// The solvers aim to meet every optimality condition this closely.
constexpr double network_tolerance = 2e-4;
// With fewer edges at each gene than this, solving by columns is never slow.
constexpr Index hub_degree = 300;
// With more genes than this, inverting a block takes seconds.
constexpr Index large_block = 2000;

// How far a fit is taken. A rough one stops once no entry of W moves by `settled`, which is in far
// fewer sweeps than O's own inverse needs, and is not certified.
struct Effort {
  double settled = 0;     // zero for an exact fit
  Index exact_up_to = 0;  // genes in a block
  bool needs_determinant = true;
};

struct Block {
  const MatrixF& all_correlations;
  Indices genes;  // in random order
  VectorF half;
  Effort effort;

  Index size() const { return length(genes); }
  float correlation(Index i, Index j) const { return all_correlations(genes[i], genes[j]); }
  float penalty(Index i, Index j) const { return half[i] + half[j]; }
  // An entry of a positive definite W inside the box.
  float shrunken(Index i, Index j) const {
    return correlation(i, j) * (1 - std::min(half[i], 1.0F)) * (1 - std::min(half[j], 1.0F));
  }
};

struct BlockFit {
  SparseSymmetric precision;
  double log_determinant = 0;
  double residual = 0;    // infinite if the precision is not positive definite
  bool certified = true;  // if not, the residual is the last change in W
};

// Measures a precision matrix against the optimality conditions, through its own inverse.
BlockFit certify(const Block& block, SparseSymmetric precision);

// Whether a network like this one is solved sooner on its pattern than by columns.
bool pattern_is_cheaper(const SparseSymmetric& network);

// Both start from the edges of an earlier fit, which may be none.
BlockFit solve_by_columns(const Block& block, const SparseSymmetric& start);
BlockFit solve_on_pattern(const Block& block, const SparseSymmetric& start);

}  // namespace omicsplan
