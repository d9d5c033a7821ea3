// Draws CRISPR screens from the guided factor model.
#pragma once

#include "core/random.h"

namespace omicsplan {

struct ScreenTruth {
  MatrixD effects;   // guides by factors
  MatrixD loadings;  // genes by factors; if it has no columns, each screen draws its own
  double density = 0.2;
  double loading_sd = 1;
  VectorD noise_sd;        // one for each gene
  VectorD guide_rates;     // the share of cells that have each guide
  bool exclusive = false;  // whether a cell has at most one guide
  VectorD mean_counts;     // of each gene; empty for Gaussian expression
  double count_scale = 0;  // the change in log rate for a unit of expression
};

// The nonzero counts of a run of cells, cell by cell.
struct CountBlock {
  std::vector<int> lengths, genes;
  std::vector<float> values;
};

struct Screen {
  MatrixF guides, factors, loadings;
  MatrixF expression;
  std::vector<CountBlock> counts;
};

Screen draw_screen(const ScreenTruth& truth, Index cells, Seed seed);

}  // namespace omicsplan
