// One replicate of a regression study: every method on the same rows and folds.
#pragma once

#include <string>

#include "core/study/methods.h"
#include "core/study/population.h"

namespace omicsplan {

struct Replicate {
  std::vector<LinearFit> fits;
  VectorD gene_sd;  // in the training rows
  VectorD test_y;
  MatrixD test_links;  // a column for each method
  std::string error;   // if not empty, there is nothing else
};

Replicate run_replicate(const Population& population, const Draw& draw, Index folds,
                        const std::vector<RegressionMethod>& methods);

}  // namespace omicsplan
