// Keyed random streams. A stream is named by a seed and a path of integers, never by a thread, so
// any piece of a simulation can be drawn again alone.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "core/types.h"

namespace omicsplan {

using Seed = std::uint64_t;

// The seed of the substream that `path` names.
Seed derive_seed(Seed seed, std::initializer_list<Index> path);

// xoshiro256++ (Blackman and Vigna 2021) under Boost's distributions, which unlike the standard
// library's give the same draws with every compiler.
class Random {
 public:
  Random(Seed seed, std::initializer_list<Index> path);

  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() {
    const result_type result = rotate(state_[0] + state_[3], 23) + state_[0];
    const result_type shifted = state_[1] << 17U;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = rotate(state_[3], 45);
    return result;
  }

  // On [0, 1).
  double uniform() { return static_cast<double>(static_cast<Index>((*this)() >> 11U)) * 0x1p-53; }
  bool bernoulli(double probability) { return uniform() < probability; }
  Index below(Index bound);
  double normal();
  double gamma(double shape);
  double inverse_gamma(double shape, double scale) { return scale / gamma(shape); }
  double beta(double a, double b);
  double poisson(double mean);

  void fill_uniform(float* out, Index count);
  void fill_normal(float* out, Index count);
  MatrixF normal_matrix(Index rows, Index columns);
  Indices permutation(Index count);

 private:
  static result_type rotate(result_type bits, unsigned by) {
    return (bits << by) | (bits >> (64U - by));
  }

  std::array<result_type, 4> state_{};
};

}  // namespace omicsplan
