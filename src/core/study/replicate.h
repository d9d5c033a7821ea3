// One replicate of a regression study: every method on the same rows and folds.
#pragma once

#include <string>

#include "core/study/methods.h"
#include "core/study/population.h"

namespace omicsplan {

struct Replicate {
  // Each method has a column for each link.
  MatrixD coefficients, held_out, test_links;
  std::vector<bool> converged;
  VectorD gene_sd;  // in the training rows
  MatrixD y, test_y;
  std::string error;  // if not empty, there is nothing else
};

Replicate run_replicate(const Population& population, const Draw& draw, Index folds,
                        const std::vector<RegressionMethod>& methods);

}  // namespace omicsplan
