// Summaries of a chain's kept draws, gathered as it runs so that memory does not grow with them.
#pragma once

#include "core/gsfa/sampler.h"

namespace omicsplan {

// One reported effect: a row of beta, less that of its negative control if `control` is not -1.
struct Contrast {
  Index term;
  Index control;
};

// Genes by contrasts.
struct TotalEffects {
  MatrixF positive, negative;  // counts of draws
  // Of each half of the draws, for split R-hat.
  std::array<MatrixD, 2> sums, squares;
  // The sum over batches of a batch's sum squared over its length, for the effective sample size.
  MatrixD batch_squares;
  std::array<Index, 2> draws{};
  Index batches = 0;
};

class Posterior {
 public:
  Posterior(const ScreenData& data, Index factors, std::vector<Contrast> contrasts, Index keep,
            bool store_draws);

  void add(const Sampler& sampler);

  // Sums over the draws.
  MatrixD guide_effects, guide_included;  // contrasts by factors
  MatrixF loadings, included, factor_map;
  VectorF noise_variance;
  TotalEffects totals;
  MatrixF draws;  // on request: a column of total effects for each draw

 private:
  void close_batch(Index half);

  std::vector<Contrast> contrasts_;
  Index keep_;
  Index added_ = 0;
  Index batch_start_ = 0;
  MatrixF batch_sums_, batch_squares_;
};

}  // namespace omicsplan
