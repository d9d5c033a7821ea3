// A screen made of a pilot's own cells, with fold changes planted in their counts.
#pragma once

#include "core/linalg/sparse_view.h"
#include "core/study/screen.h"

namespace omicsplan {

struct Planting {
  SparseView pilot;          // counts, as genes by the pilot's cells
  Indices sources;           // of each new cell, the pilot's cell that it copies
  SparseView guides;         // guides by new cells
  MatrixView<double> folds;  // genes by guides
  VectorD shares;            // of each gene in the library
  double depth;              // the share of the pilot's counts that is kept
};

// Counts are thinned where a fold is below 1, and gain a Poisson count where it is above.
std::vector<CountBlock> plant_counts(const Planting& planting, Seed seed);

}  // namespace omicsplan
