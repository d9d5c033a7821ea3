// The few genes that one training set is being solved on, with their curvature.
#pragma once

#include "core/linalg/quadratic.h"
#include "core/penalized/design.h"

namespace omicsplan {

class WorkingSet {
 public:
  using Weights = Eigen::ArrayXf;

  WorkingSet(const Design& design, const Split& split);

  // Holds every gene for good, with this Gram matrix (rows padded).
  void hold_all(MatrixF gram);

  // Brings in the `wanted` genes that are missing, first in place of those no longer wanted.
  void admit(const Indices& wanted);

  // Sets the row weights of the curvature, and rebuilds it.
  void reweigh(const Weights& weights);

  Curvature curvature() const;
  Index size() const { return length(genes_); }
  const Indices& genes() const { return genes_; }
  // -1 for a gene that is not held.
  Index slot_of(Index gene) const { return slots_[gene]; }

 private:
  // Past this a pass over the columns costs less than a pass over their Gram matrix.
  bool uses_gram() const { return holds_all_ || size() <= 2 * design_.rows() + 128; }
  void reserve(Index old_size);
  void load_column(Index slot);
  void update_gram(const Indices& slots);

  const Design& design_;
  const Split& split_;
  bool holds_all_ = false;
  Indices genes_, slots_;
  VectorF mean_weights_, root_weights_;
  Reservation memory_;
  MatrixF columns_;  // standardised, centred by weight, and times the root of the weights
  MatrixF gram_;
  VectorF diagonal_;
};

// Whether it pays to build each split's whole Gram matrix from those of the folds.
bool whole_grams_pay(const Design& design, const std::vector<Split>& splits);

std::vector<MatrixF> whole_grams(const Design& design, const std::vector<Split>& splits);

}  // namespace omicsplan
