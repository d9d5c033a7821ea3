// When a guide lowers abundant genes, every other gene's share of the library rises.
#pragma once

#include "core/types.h"

namespace omicsplan {

// The matrices are genes by guides.
struct LibraryChanges {
  MatrixView<double> effects, errors;  // differences in residuals, and their standard errors
  MatrixView<double> own, other;       // counts over their expectation, on both sides
  VectorD shares;                      // of each gene in the library
  VectorD roots;                       // each guide's mean root of the library size
};

// The difference in residuals that this gives to a gene that did not change.
void library_shifts(const LibraryChanges& changes, Eigen::Ref<MatrixD> shifts);

}  // namespace omicsplan
