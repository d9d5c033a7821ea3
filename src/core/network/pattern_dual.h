// The dual of a graphical lasso on the pattern of a Cholesky factor.
//
// Entries of W outside the pattern take the values that maximise its determinant, which is then
// that of the core times each head gene's residual variance on its parents (Zhang, Fattahi and
// Sojoudi 2018). So a hub costs no more than its edges, however many there are.
#pragma once

#include "core/linalg/elimination.h"

namespace omicsplan {

class PatternDual {
 public:
  PatternDual(Index size, const std::vector<Edge>& edges);

  // Calls visit(entry, gene, gene) for each entry of the pattern, in parallel.
  void for_entries(const std::function<void(Index, Index, Index)>& visit) const;

  // -log det W / 2, and its gradient, which is minus the precision matrix. Infinite if the entries
  // are those of no positive definite matrix.
  double evaluate(const VectorD& w, VectorD& gradient);

  // These describe the point that was evaluated last.
  VectorF curvature(const VectorD& w) const;
  VectorD precision_diagonal() const;
  MatrixF completion(const VectorD& w) const;

  const Elimination pattern;

 private:
  MatrixD core_of(const VectorD& w) const;
  bool factor_parents(Index j, const VectorD& w, MatrixD& lower) const;
  bool regress(Index j, const VectorD& w, MatrixD& lower);

  Regressions regressions_;
  MatrixD core_precision_;
};

}  // namespace omicsplan
