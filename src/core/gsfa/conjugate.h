// The conjugate draws that both models share.
#pragma once

#include <cmath>

#include "core/gsfa/model.h"
#include "core/random.h"

namespace omicsplan {

inline double draw_share(const Parameters& prior, double successes, Index trials, Random& random) {
  return random.beta(prior[0] + successes, prior[1] + static_cast<double>(trials) - successes);
}

inline double draw_variance(const Parameters& prior, double count, double squares, Random& random) {
  return random.inverse_gamma(prior[0] + count / 2, prior[1] + squares / 2);
}

// An entry of beta whose log likelihood is pull * b - precision * b^2 / 2. Whether it is zero is
// drawn with its size integrated out.
inline double draw_guide_effect(double pull, double precision, Index term, const ChainState& state,
                                Random& random) {
  const double density = state.guide_density[term];
  const double slab = state.guide_variance[term];
  const double variance = 1 / (precision + 1 / slab);
  const double odds_against = (1 - density) / density * std::sqrt(slab / variance);
  const bool acts =
      random.bernoulli(1 / (1 + odds_against * std::exp(-pull * pull * variance / 2)));
  return acts ? pull * variance + std::sqrt(variance) * random.normal() : 0;
}

inline void draw_guide_prior(const Priors& priors, Index term, ChainState& state, Random& random) {
  const auto effects = state.beta.row(term);
  const auto acting = static_cast<double>((effects.array() != 0).count());
  state.guide_density[term] = draw_share(priors.guide_density, acting, effects.size(), random);
  state.guide_variance[term] =
      draw_variance(priors.guide_variance, acting, effects.squaredNorm(), random);
}

}  // namespace omicsplan
