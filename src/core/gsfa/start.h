// Where a chain begins. Gibbs sampling barely moves along rotations of the factors, so the start
// decides which mode it explores.
#pragma once

#include <functional>

#include "core/gsfa/model.h"
#include "core/gsfa/screen_data.h"
#include "core/linalg/eigenpairs.h"
#include "core/random.h"

namespace omicsplan {

enum class Start { rotated, svd, random };

// Of the genes' correlation matrix.
Eigenpairs leading_components(const ScreenData& data, Index count);

// The principal directions of a chain's loadings, of any length.
MatrixF directions_of(const ChainState& state);

// A chain's loadings and noise, for other guides.
ChainState with_new_terms(ChainState state, Index terms);

// Does the work that all chains share, and gives each its start from its seed. `data` must outlive
// the result.
std::function<ChainState(Seed)> chain_starts(const ScreenData& data, const Eigenpairs& components,
                                             Start start);

}  // namespace omicsplan
