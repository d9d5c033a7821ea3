// The grid of penalties, and the cross-validated error along it.
#pragma once

#include "core/data/design.h"

namespace omicsplan {

struct Grid {
  std::vector<double> lambdas;  // decreasing
  std::vector<bool> wanted;     // false for a value that is there only to shorten a step
  bool is_default = false;

  Index size() const { return length(lambdas); }
};

// The user's values if there are any, else the default path.
Grid make_grid(const Design& design, const Split& whole, double alpha,
               const std::vector<double>& given);

struct Candidate {
  double alpha = 1;
  double lambda = 0;
  double relaxation = 1;
  double error = 0;  // in the trait's own units
  double standard_error = 0;
  Index nonzero = 0;
};

class Curve {
 public:
  Curve(const Trait& trait, Grid grid, double alpha);

  // Takes a split's links at one position. Different splits may call it at the same time.
  void record(const Split& split, Index position, const Table<float>& link);
  // Whether the error at a position that every fold has passed is clearly above an earlier one.
  bool has_risen(Index position) const;
  // An error curve can rise and then fall much further. Whether it may come back near its least
  // after `position`, going by the later positions that all the first `folds` have recorded.
  bool may_fall_after(Index position, Index folds) const;
  void end_at(Index size);
  // Once every fold has recorded every position.
  void score();

  const Grid& grid() const { return grid_; }
  // The wanted position of least error, and the first within a standard error of it.
  Index best() const { return best_; }
  Index simplest() const;
  // Held-out links at the best position, in the input's order and units.
  MatrixD best_links() const;

  std::vector<Candidate> candidates;  // one for each position

 private:
  Eigen::ArrayXd fold_weights() const;

  const Trait* trait_;
  Grid grid_;
  MatrixF links_;      // rows by links, for each position
  MatrixD deviances_;  // folds by positions
  Index best_ = -1;
};

}  // namespace omicsplan
