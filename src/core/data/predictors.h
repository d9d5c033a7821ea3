// A regression's genes as the solvers want them: in the trait's order of rows, of unit variance,
// and in single precision. A missing value is stored as zero, and each split fills in its own mean.
#pragma once

#include <optional>

#include "core/data/trait.h"
#include "core/linalg/products.h"
#include "core/linalg/sparse_view.h"
#include "core/linalg/standardize.h"

namespace omicsplan {

// Genes as they were given, in which NaN is a missing value.
struct Input {
  Columns columns;
  std::optional<SparseView> sparse{};  // the same, if that is how they are stored
  bool sorted = false;                 // whether the rows are already in the trait's order
};

// The stored values of one sparse gene.
struct Entry {
  int row;
  float value;
};

struct Entries {
  const Entry* begin() const { return first; }
  const Entry* end() const { return last; }

  const Entry *first = nullptr, *last = nullptr;
};

class Predictors {
 public:
  using Block = Eigen::Ref<MatrixF>;
  using ConstBlock = Eigen::Ref<const MatrixF>;

  Predictors(const Predictors&) = delete;
  Predictors& operator=(const Predictors&) = delete;
  virtual ~Predictors() = default;

  Index genes() const { return length(moments); }
  Index height() const { return padded(trait_.rows()); }
  bool is_complete() const { return incomplete_.empty(); }
  // Null unless the genes are stored as a matrix, which is then centred.
  virtual const MatrixF* dense() const { return nullptr; }
  // Empty if they are.
  virtual Entries entries(Index /*gene*/) const { return {}; }

  // A padded column, which may be written into `buffer`.
  const float* column(Index gene, const Split& split, VectorF& buffer) const;
  float dot(Index gene, const Split& split, const float* values) const;
  // out += the combination, in `count` rows from `first`.
  void add(const Combination<float>& genes, const Split& split, float* out, Index first,
           Index count) const;
  // A column before rounding, standardised on all rows.
  void exact_column(Index gene, Eigen::Ref<VectorD> out) const;

  // X' values and X weights, for several splits at once. Each column must then be imputed.
  virtual void products(const ConstBlock& values, Block out) const = 0;
  virtual void times(const ConstBlock& weights, Block out) const = 0;
  void impute_products(const Split& split, const float* values, float* products) const;
  void impute_times(const Split& split, const float* weights, float* image) const;

  std::vector<Moments> moments;  // of all rows, in the input's units
  std::vector<Split> splits;     // the folds, then all rows

 protected:
  // Of one gene's stored values in one fold, by weight.
  struct Sums {
    double missing = 0, values = 0, squares = 0;
  };

  Predictors(Input input, const Trait& trait);
  void read_column(Index gene, double* out, VectorD& buffer) const;
  // `folds` has an element for each fold, or one if there are none.
  void scale_splits(Index gene, const std::vector<Sums>& folds);
  void list_incomplete();

  virtual const float* stored_column(Index gene, VectorF& buffer) const = 0;
  virtual float stored_dot(Index gene, const float* values) const = 0;
  virtual void add_stored(const Combination<float>& genes, float* out, Index first,
                          Index count) const = 0;

  const Trait& trait_;
  Input input_;
  std::vector<std::vector<int>> missing_;  // each gene's rows
  Reservation memory_;

 private:
  float sum_missing(Index gene, const float* values) const;

  Indices incomplete_;
};

// What the input reads from must outlive the result.
std::unique_ptr<Predictors> dense_predictors(Input input, const Trait& trait);
std::unique_ptr<Predictors> sparse_predictors(Input input, const Trait& trait);

}  // namespace omicsplan
