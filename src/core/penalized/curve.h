// The grid of penalties, and the cross-validated error along it.
#pragma once

#include "core/penalized/design.h"

namespace omicsplan {

struct Grid {
  std::vector<double> lambdas;  // decreasing
  std::vector<bool> wanted;     // false for a value that is there only to shorten a step
  // From this position on, the path goes on only while its error is still falling.
  Index usual_end = 0;
  bool stops_early = false;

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

  // Where a split writes the link of its held-out rows at one position.
  float* held_out(const Split& split, Index position) {
    return links_.col(position).data() + split.held_begin;
  }

  // Scores the positions below `count`, which every split must have written, but none past the
  // one that finishes the curve.
  void score_through(Index count);
  bool finished() const { return finished_; }

  const Grid& grid() const { return grid_; }
  // The scored position of least error.
  Index best() const { return best_; }
  // Held-out links there, in the input's order and units.
  VectorD best_links() const;

  std::vector<Candidate> candidates;  // one for each scored position

 private:
  void score(Candidate& candidate, Index position) const;
  bool clearly_past_minimum() const;

  const Trait* trait_;
  Grid grid_;
  double alpha_;
  MatrixF links_;
  Eigen::ArrayXf y_;
  Index best_ = -1;
  bool finished_ = false;
};

}  // namespace omicsplan
