// Block coordinate ascent on the dual (Friedman, Hastie and Tibshirani 2008): each column of W is
// set by a lasso of its gene on the others. A batch of genes is solved against the same W, which is
// nearly as good as one after another, since a block's genes are in random order.
#pragma once

#include <optional>

#include "core/network/gene_lasso.h"
#include "core/network/strips.h"

namespace omicsplan {

struct Pace {
  double tolerance;  // of each lasso
  double leeway;     // a column this little outside the box waits for the next sweep
  float stretch;     // each step is this many times as long as its lasso asks
};

class ColumnSweeps {
 public:
  ColumnSweeps(const Block& block, const SparseSymmetric& start);

  // Returns the largest change in W.
  double sweep(const Pace& pace);
  // Frees three quarters of the memory until the next sweep.
  void suspend();

  const std::vector<GeneLasso>& lassos() const { return lassos_; }

 private:
  void reserve(Index gram_entries);
  void allocate();
  Indices laggards() const;
  void update(const Indices& batch, const Pace& pace);
  void solve_lassos(const Indices& genes, double tolerance);
  std::vector<Strips::Product> products(const Indices& genes);
  Indices widen(const Indices& genes, const Pace& pace);
  void take_step(Index j, float stretch, VectorF& old);
  void commit(const Indices& batch, float stretch);

  const Block& block_;
  Index size_, batch_size_;
  Reservation memory_;
  std::optional<Strips> w_;
  std::optional<PackedSymmetric> packed_w_;
  MatrixF s_, grams_;
  std::vector<GeneLasso> lassos_;
  Indices slots_;  // each gene's place in the batch, or -1
  // By slot: a new column of W, and the combination of the old ones that it is.
  MatrixF fresh_;
  std::vector<Combination<float>> supports_;
};

}  // namespace omicsplan
