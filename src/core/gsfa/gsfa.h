// Guided sparse factor analysis: the chains of one fit.
#pragma once

#include <optional>

#include "core/gsfa/nuisance.h"
#include "core/gsfa/posterior.h"
#include "core/gsfa/start.h"

namespace omicsplan {

struct GsfaOptions {
  Index factors = 1;
  Priors priors;
  Start start = Start::rotated;
  std::vector<ChainState> resumed;  // if not empty, one for each chain, in place of `start`
  VectorD drift_variances;          // those that the resumed chains had
  // If set, the resumed chains' loadings and noise are held, and the design's guides are new to
  // them.
  std::optional<GeneScale> held;
  Index chains = 1;
  // If larger, `chains` more are run at a time until another seed would make nearly the same calls.
  Index most_chains = 0;
  Index at_once = 1;  // chains; it bounds the memory, and changes no result
  Index iterations = 0;
  Index keep = 0;
  bool store_draws = false;
  std::vector<Contrast> contrasts;
  std::optional<NuisanceInput> nuisance;  // none for the published model
  Seed seed = 0;
  // Tests of the sampler set these.
  bool standardise = true;
  Route route = Route::automatic;
};

struct Chain {
  ChainState state;
  FactorSums sums;
  // A column for each of at most 500 iterations: its number, the mean noise variance, the root mean
  // square of the guides' effects, and each factor's share of nonzero loadings.
  MatrixD trace;
};

struct GsfaFit {
  GeneScale scale;
  Index rank = 0;              // if below the number of factors, there are no chains
  double next_eigenvalue = 0;  // of the first component that no factor starts from
  VectorD drift_variances{};
  std::vector<Chain> chains{};  // the first round's, or all if their draws are stored
  Index pooled = 0;             // the chains in `totals`
  TotalEffects totals{0, 0};
  // The counts of `totals` from every other chain, to see whether two halves of them agree.
  MatrixF positive_of_half{}, negative_of_half{};
  // The sums of each chain's squared counts, to see how much they vary between chains.
  MatrixD positive_squares{}, negative_squares{};
  MatrixF factors{};  // the first chain's posterior mean
};

GsfaFit fit_gsfa(const Expression& expression, const SparseView& design,
                 const GsfaOptions& options);

}  // namespace omicsplan
