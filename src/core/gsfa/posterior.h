// Summaries of a chain's kept draws, gathered as it runs so that memory does not grow with them.
#pragma once

#include "core/gsfa/sampler.h"
#include "core/gsfa/totals.h"

namespace omicsplan {

// One reported effect: a row of beta, less that of its negative control if `control` is not -1.
struct Contrast {
  Index term;
  Index control;
};

// Sums over one chain's draws of what depends on how it labels the factors.
struct FactorSums {
  MatrixD guide_effects, guide_included;  // contrasts by factors
  MatrixF loadings, included, factor_map;
  VectorF noise_variance;
  MatrixF draws;  // on request: a column of total effects for each draw
};

class Posterior {
 public:
  Posterior(const ScreenData& data, Index factor_count, std::vector<Contrast> contrasts, Index keep,
            Index most_batches, bool store_draws, const std::optional<Nuisance>& nuisance);

  void add(const Sampler& sampler);

  FactorSums factors;
  TotalEffects totals;

 private:
  void add_contrast(Index c, const ChainState& state, const MatrixF& active);
  void close_batch();

  std::vector<Contrast> contrasts_;
  const MatrixF* shifts_;  // the means of U, if the model has it
  Index keep_, batches_;
  Index added_ = 0;
  Index batch_start_ = 0;
  Index half_start_ = 0;
  MatrixF batch_sums_, batch_squares_;
  MatrixD half_sums_;
};

}  // namespace omicsplan
