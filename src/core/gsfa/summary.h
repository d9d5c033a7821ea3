// From the sums that a fit's chains gathered to what is reported of them.
#pragma once

#include <algorithm>

#include "core/gsfa/gsfa.h"

namespace omicsplan {

// The calls to expect from either of two seeds, and from only one of them.
struct SeedCalls {
  double of_either = 0, of_one = 0;

  // Among few calls, one that lies at the cutoff is no sign of trouble.
  double unshared() const { return of_one / std::max(of_either, 10.0); }
};

SeedCalls calls_of_two_seeds(const GsfaFit& fit, const GsfaOptions& options);

// The total effects, as genes by contrasts, in standard deviations of the gene.
struct EffectSummary {
  MatrixD mean, direct, lfsr;
  MatrixD lower, upper;  // of the 95% interval
  MatrixD rhat, ess;     // not a number for an effect that never varied
  Index made = 0;        // calls, by either half of the chains
  Index disputed = 0;    // those of them that the halves dispute
  SeedCalls seeds;
};

EffectSummary summarise_effects(const GsfaFit& fit, const GsfaOptions& options);

// For each of the first chain's factors: its partner in every chain, and the mean cosine between
// its loadings and its partners', which for a single chain is not a number.
struct FactorMatches {
  std::vector<Indices> orders;
  VectorD stability;
};

FactorMatches match_factors(const std::vector<Chain>& chains);

}  // namespace omicsplan
