// A regression's data as the solvers want it: standardised, in single precision, and with the rows
// of each fold together, so that a training set is the whole matrix less one range of rows.
#pragma once

#include "core/linalg/standardize.h"
#include "core/types.h"

namespace omicsplan {

enum class Family { gaussian, binomial };

struct Trait {
  // `folds` gives each row's fold from 0 up, or is empty for no cross-validation.
  Trait(const VectorD& values, Family family, const Indices& folds);

  Index rows() const { return y.size(); }
  Index folds() const { return length(fold_starts) - 1; }

  Family family;
  Indices input_rows;   // the input row at each sorted position
  Indices fold_starts;  // and the end of the last fold
  VectorD y;            // sorted; standardised if Gaussian, else 0 and 1
  Moments moments{0, 1};
};

// One training set, and what standardises the design's genes on its rows alone.
struct Split {
  Index held_begin = 0;
  Index held_count = 0;
  Index training_rows = 0;
  VectorF center;
  VectorF inverse_scale;  // zero for a gene that is constant here
};

class Design {
 public:
  // Rows in the input's order. What the input reads from must outlive the design.
  Design(Columns input, const Trait& trait);
  // Variables made from another design, whose rows are already sorted.
  Design(const MatrixF& sorted, const Trait& trait);

  Index rows() const { return trait.rows(); }
  Index genes() const { return x.cols(); }
  const Split& whole() const { return splits.back(); }

  // A column of x before rounding.
  void exact_column(Index gene, Eigen::Ref<VectorD> out) const;

  const Trait& trait;
  MatrixF x;  // padded with rows of zeros
  std::vector<Moments> moments;
  std::vector<Split> splits;  // the folds, then all rows

 private:
  Design(Columns input, const Trait& trait, bool sorted);
  void read_column(Index gene, double* out, VectorD& buffer) const;
  void scale_splits(Index gene, const VectorD& column);

  Columns input_;
  bool sorted_;
  Reservation memory_;
};

// The product of each of a split's standardised genes with a residual that sums to zero.
VectorF gene_gradients(const Design& design, const Split& split, const Eigen::ArrayXf& residual);

}  // namespace omicsplan
