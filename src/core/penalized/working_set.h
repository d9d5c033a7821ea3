// The few variables that one training set is being solved on, with their curvature.
#pragma once

#include "core/data/design.h"
#include "core/penalized/sparse_root.h"

namespace omicsplan {

// Where its columns are dense, it is their root too.
class WorkingSet : private Root {
 public:
  WorkingSet(const Design& design, const Split& split);

  // Holds every variable for good, with this Gram matrix (rows padded).
  void hold_all(MatrixF gram);

  // Brings in the `wanted` variables that are missing, first in place of those no longer wanted.
  void admit(const Indices& wanted);

  // Sets the loss's curvature, and rebuilds the variables'.
  void reweigh(std::unique_ptr<CurvatureRoot> root);

  Curvature curvature();
  bool is_sparse() const { return sparse_.has_value(); }
  Index size() const { return length(variables_); }
  const Indices& variables() const { return variables_; }
  // -1 for a variable that is not held.
  Index slot_of(Index variable) const { return slots_[variable]; }

 private:
  // Past this a pass over the columns costs less than a pass over their Gram matrix.
  bool uses_gram() const {
    return holds_all_ || (!sparse_ && size() <= 2 * (design_.rows() + shared_rows_) + 128);
  }
  Index link_of(Index slot) const { return design_.link_of(variables_[slot]); }
  void clear() override { image_.setZero(shared_rows_ + own_rows_ * design_.trait.links()); }
  void add(Index slot, float weight) override;
  float dot(Index slot) const override;
  void reserve(Index old_size);
  void load_column(Index slot);
  // `rows` has a row for each of `slots`, and a column for every slot.
  void keep_within_links(const Indices& slots, Eigen::Ref<MatrixF> rows) const;
  void update_gram(const Indices& slots);

  const Design& design_;
  const Split& split_;
  Index own_rows_ = design_.x->height(), shared_rows_ = 0;
  bool holds_all_ = false;
  Indices variables_, slots_;
  std::unique_ptr<CurvatureRoot> root_;
  std::optional<SparseRoot> sparse_;  // in place of the two matrices
  MatrixF columns_;                   // standardised, and times the root
  MatrixF gram_;
  VectorF diagonal_, buffer_;
  VectorF image_;  // the shared rows, and then each link's own
  Reservation memory_;
};

// Whether it pays to build each split's whole Gram matrix from those of the folds.
bool whole_grams_pay(const Design& design, const std::vector<Split>& splits);

std::vector<MatrixF> whole_grams(const Design& design, const std::vector<Split>& splits);

}  // namespace omicsplan
