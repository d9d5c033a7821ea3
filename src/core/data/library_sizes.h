// The sizes of sequencing libraries, by the median of ratios (Anders and Huber 2010).
#pragma once

#include "core/linalg/standardize.h"

namespace omicsplan {

// The logs of some genes of `x`, with a column for each sample. A zero is missing.
MatrixF logs_by_sample(const Columns& x, const Indices& genes);

// Each gene's mean log, for the genes that every sample has; or if those are few, that most have.
// The others are missing.
VectorF reference_profile(const MatrixF& logs);

// Each sample's median ratio to the reference, or NaN if they share too few genes.
VectorD library_ratios(const MatrixF& logs, const VectorF& reference);

}  // namespace omicsplan
