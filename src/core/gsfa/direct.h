// The guides' effects in the model with direct effects, drawn with the factors integrated out.
#pragma once

#include "core/gsfa/model.h"
#include "core/gsfa/screen_data.h"
#include "core/random.h"

namespace omicsplan {

class DirectConditional {
 public:
  DirectConditional(const ScreenData& data, const Priors& priors, const Nuisance& nuisance);

  // Makes the first iteration look past the largest differences of means, which a factor would
  // otherwise be moved to explain.
  void start(ChainState& state) const;

  // Draws every term's effects in turn, and their priors.
  void draw(ChainState& state, Random& random);

  // Of each gene, less its effects that pass through no factor.
  VectorF sums_of_squares(const ChainState& state) const;

 private:
  Eigen::ArrayXf own_mean(Index term, const MatrixF& totals) const;
  VectorF draw_factor_mean(Index term, const Eigen::ArrayXf& mean, ChainState& state,
                           Random& random);
  void draw_sizes(Index term, const Eigen::ArrayXf& rest, ChainState& state, Random& random);
  void draw_gene_effects(Index term, const Eigen::ArrayXf& rest, ChainState& state,
                         Random& random) const;

  const ScreenData& data_;
  const Priors& priors_;
  const Nuisance& nuisance_;
  MatrixF sums_;  // Y'G
  // Of the term being drawn: the variance of a gene's mean, and the prior variance of its effect.
  Eigen::ArrayXf noise_, slab_;
  Eigen::ArrayXXf chances_;
  MatrixF weighted_;
};

}  // namespace omicsplan
