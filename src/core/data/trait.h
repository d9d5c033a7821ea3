// A regression's rows, with those of each fold together, so that a training set is all of them less
// one range.
#pragma once

#include "core/family/family.h"

namespace omicsplan {

// One training set, and what standardises the genes on its rows alone.
struct Split {
  Index fold = 0;  // the number of folds, for all rows
  Index held_begin = 0;
  Index held_count = 0;
  Index training_rows = 0;
  double training_weight = 0;
  double ridge_unit = 1;
  VectorF center{};         // also what a missing value becomes
  VectorF inverse_scale{};  // zero for a gene that is constant here
};

struct Trait {
  // `folds` gives each row's fold from 0 up, or is empty for no cross-validation. The response's
  // weights may be empty.
  Trait(const FamilyKind& kind, const Response& response, const Indices& folds);

  Index rows() const { return weights.size(); }
  Index folds() const { return length(splits) - 1; }
  Index links() const { return family->links(); }

  // Each padded row's part of a training set's weight.
  Column<double> shares(const Split& split) const;

  // At links of zero, and not yet evaluated.
  template <class T>
  Loss<T> new_loss(const Split& split) const {
    const Table<T> zeros = Table<T>::Zero(padded(rows()), links());
    return {shares(split).cast<T>(), zeros, zeros, zeros, VectorD::Zero(links())};
  }

  Indices input_rows;  // the input row at each sorted position
  VectorD weights;     // sorted
  bool weighted;
  std::vector<Split> splits;  // the folds, then all rows; without genes
  std::unique_ptr<Family> family;
};

}  // namespace omicsplan
