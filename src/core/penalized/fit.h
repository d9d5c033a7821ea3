// What a cross-validated linear fit gives.
#pragma once

#include "core/penalized/curve.h"
#include "core/penalized/split_solver.h"

namespace omicsplan {

// The coefficients on all rows at each penalty, for the design's standardised genes.
struct Path {
  // Writes a position's coefficients into its solution, and takes them out of the coordinates.
  void spell_out(Index position);

  std::vector<double> lambdas;
  std::vector<Solution> solutions;
  // A ridge or component fit has every gene at every penalty, in few dimensions. So its
  // coefficients are the solution's plus basis * coordinates, with a column for each position and
  // link.
  MatrixF basis, coordinates;
  Index best = 0, simplest = 0;  // by the least error, and by the one-standard-error rule
};

struct LinearFit {
  Path path;  // of the chosen alpha and relaxation
  Candidate chosen;
  std::vector<Candidate> candidates;
  MatrixD held_out;       // the cross-validated links of each input row
  double optimality = 0;  // the worst violation, as a share of the penalty
  bool optimal = true;    // whether that is within what is promised
  bool converged = true;  // and whether the folds' fits that matter were solved too
  Index components = 0;
};

// Turns weights on some directions, in columns, into weights on the genes.
using GeneMap = std::function<MatrixF(const MatrixF&)>;

// Gives a path's coefficients as `map(weights)`, by the smaller of two bases.
void span(Path& path, MatrixF weights, const GeneMap& map);

// Rewrites a path for the genes in the units that the design was given.
void unscale_genes(const Design& design, Path& path);

}  // namespace omicsplan
