// Guided sparse factor analysis: the chains of one fit.
#pragma once

#include <optional>

#include "core/gsfa/posterior.h"
#include "core/gsfa/start.h"

namespace omicsplan {

struct GsfaOptions {
  Index factors = 1;
  Priors priors;
  Start start = Start::rotated;
  std::vector<ChainState> resumed;  // if not empty, one for each chain, in place of `start`
  Index chains = 1;
  Index iterations = 0;
  Index keep = 0;
  bool store_draws = false;
  std::vector<Contrast> contrasts;
  Seed seed = 0;
  // Tests of the sampler set these.
  bool standardise = true;
  Route route = Route::automatic;
};

struct Chain {
  ChainState state;
  Posterior posterior;
  // A column for each of at most 500 iterations: its number, the mean noise variance, the root mean
  // square of the guides' effects, and each factor's share of nonzero loadings.
  MatrixD trace;
};

struct GsfaFit {
  Indices kept;
  VectorD sds;
  Index rank = 0;  // if below the number of factors, there are no chains
  std::vector<std::optional<Chain>> chains;
  MatrixF factors;  // the first chain's posterior mean
};

GsfaFit fit_gsfa(const Expression& expression, const SparseView& design,
                 const GsfaOptions& options);

}  // namespace omicsplan
