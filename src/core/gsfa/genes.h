// Given the factors, genes are independent regressions, so many are drawn side by side.
#pragma once

#include "core/gsfa/model.h"
#include "core/gsfa/screen_data.h"
#include "core/random.h"

namespace omicsplan {

class GeneConditional {
 public:
  GeneConditional(const ScreenData& data, const Priors& priors, const MatrixD& factor_gram,
                  const MatrixF& products, VectorF sums_of_squares);

  // Draws the loadings, indicators and noise variances of a range of genes.
  void draw(Index first, Index count, ChainState& state, Random& random) const;

 private:
  void draw_spike_slab(Index first, Index count, ChainState& state, Random& random) const;
  void draw_mixture_loadings(Index first, Index count, ChainState& state, Random& random) const;
  void draw_noise(Index first, Index count, ChainState& state, Random& random) const;

  const ScreenData& data_;
  const Priors& priors_;
  MatrixF factor_gram_;
  Eigen::Ref<const MatrixF> products_;  // Y'Z
  VectorF sums_of_squares_;
};

}  // namespace omicsplan
