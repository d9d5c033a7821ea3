// One chain of the Gibbs sampler. An iteration needs only two products with the data.
#pragma once

#include <optional>

#include "core/gsfa/direct.h"

namespace omicsplan {

class Sampler {
 public:
  // Without `nuisance` the model is the published one. If the data have no root, the loadings and
  // the noise are held, and only the guides' effects are drawn.
  Sampler(const ScreenData& data, const Priors& priors, const std::optional<Nuisance>& nuisance,
          ChainState start, Seed seed);

  // Only a draw that is `kept` has its direct effects.
  void iterate(bool kept);

  const ChainState& state() const { return state_; }
  // The factors' conditional mean in the last iteration was [G Y] times this.
  const MatrixF& factor_map() const { return map_; }

 private:
  void draw_factors(Seed seed);
  void draw_guide_effects(Random& random);
  void draw_loading_priors(Random& random);

  const ScreenData& data_;
  const Priors& priors_;
  ChainState state_;
  Seed seed_;
  MatrixF map_;
  MatrixD factor_gram_;  // Z'Z
  MatrixF products_;     // [G Y]'Z
  std::optional<DirectConditional> direct_;
};

}  // namespace omicsplan
