// What fits to part of the samples say of a network: how well a penalty explains the others, and
// which edges come back.
#pragma once

#include "core/linalg/standardize.h"
#include "core/network/solve.h"
#include "core/random.h"

namespace omicsplan {

struct Resampling {
  const Columns& x;
  Index reweightings;
  Seed seed;
  Progress& progress;
};

struct HeldOutPoint {
  double rho;
  double edges;      // the mean over the folds
  double gain;       // in log det O - tr(S O) on the held-out rows, over no edges, for each gene
  double noise = 0;  // the gain's variance, were the genes unrelated
};

// From the empty network, down to just past the greatest gain.
std::vector<HeldOutPoint> held_out_path(const Resampling& resampling);

// The gain is flat at its top, where the edges multiply, so this is the largest penalty near it.
// If no gain is beyond chance, it is that of the empty network.
double sparsest_of_the_best(const std::vector<HeldOutPoint>& path);

// For each edge of `network`, which reweights `plain`, the share of random splits of the samples in
// which both halves have it, with the same sign (simultaneous selection; Shah and Samworth 2013).
std::vector<double> edge_stability(const Resampling& resampling, const Network& plain,
                                   const Network& network, Index splits);

}  // namespace omicsplan
