// One chain of the Gibbs sampler. An iteration needs only two products with the data.
#pragma once

#include <utility>

#include "core/gsfa/model.h"
#include "core/gsfa/screen_data.h"
#include "core/random.h"

namespace omicsplan {

class Sampler {
 public:
  Sampler(const ScreenData& data, const Priors& priors, ChainState start, Seed seed);

  void iterate();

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
  MatrixD factor_gram_;                                          // Z'Z
  MatrixF products_;                                             // [G Y]'Z
  std::vector<std::vector<std::pair<Index, double>>> overlaps_;  // G'G off its diagonal
};

}  // namespace omicsplan
