// From the sums that a fit's chains gathered to what is reported of them.
#pragma once

#include "core/gsfa/gsfa.h"

namespace omicsplan {

// The total effects, as genes by contrasts, in standard deviations of the gene.
struct EffectSummary {
  MatrixD mean, direct, lfsr;
  MatrixD lower, upper;  // of the 95% interval
  MatrixD rhat, ess;     // not a number for an effect that never varied
  Index made = 0;        // calls, by either half of the chains
  Index disputed = 0;    // those of them that the halves dispute
  // The calls to expect from either of two seeds, and from only one of them.
  double of_either_seed = 0, of_one_seed = 0;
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
