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

  // Draws how much of each offset is D, which only the summaries need.
  void divide_offsets(ChainState& state, Random& random) const;

  // Of each gene, less its effects that pass through no factor.
  VectorF sums_of_squares(const ChainState& state) const;

 private:
  float cells(Index term) const { return static_cast<float>(data_.design_gram(term, term)); }
  auto slabs(Index term, const ChainState& state) const {
    return state.sizes.col(term).array().unaryExpr([this](std::uint8_t k) { return grid_[k]; });
  }
  void find_precisions(const ChainState& state);
  Eigen::ArrayXf own_mean(Index term, const MatrixF& totals) const;
  VectorF draw_factor_mean(Index term, const Eigen::ArrayXf& mean, ChainState& state,
                           Random& random) const;
  void draw_sizes(Index term, ChainState& state, Random& random);
  void draw_offsets(Index term, ChainState& state, Random& random);

  const ScreenData& data_;
  const Priors& priors_;
  const Nuisance& nuisance_;
  VectorF grid_;
  MatrixF totals_;      // each term's whole effect on each gene
  MatrixF weights_;     // the precision of each term's mean of each gene, about its factors' part
  MatrixF precisions_;  // a row for each term: the lower triangle of W' diag(weights) W
  // Of the term being drawn, padded: that mean less that part, its variance without D, and scratch.
  Eigen::ArrayXf rest_, variance_, draws_;
};

}  // namespace omicsplan
