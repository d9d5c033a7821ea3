#include "core/random.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <numeric>

namespace omicsplan {
namespace {

// SplitMix64 (Steele, Lea and Flood 2014): nearby inputs give unrelated outputs.
Seed scramble(Seed bits) {
  bits += 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

// Boost draws a float normal from 32 bits in one step, several times faster than from 64.
class HighBits {
 public:
  explicit HighBits(const Random& source) : source_(source) {}
  using result_type = std::uint32_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT32_MAX; }
  result_type operator()() { return static_cast<result_type>(source_() >> 32U); }
  const Random& source() const { return source_; }

 private:
  Random source_;
};

}  // namespace

Seed derive_seed(Seed seed, std::initializer_list<Index> path) {
  for (const Index step : path) seed = scramble(scramble(seed) ^ static_cast<Seed>(step));
  return seed;
}

Random::Random(Seed seed, std::initializer_list<Index> path) {
  seed = derive_seed(seed, path);
  for (result_type& word : state_) word = seed = scramble(seed);
}

Index Random::below(Index bound) {
  return boost::random::uniform_int_distribution<Index>(0, bound - 1)(*this);
}

double Random::normal() { return boost::random::normal_distribution<double>()(*this); }

// Marsaglia and Tsang (2000). Boost's method takes a tangent and several logarithms for each draw.
double Random::gamma(double shape) {
  if (shape < 1) {
    const double raised = gamma(shape + 1);
    return raised * std::pow(1 - uniform(), 1 / shape);
  }
  const double mode = shape - 1.0 / 3;
  while (true) {
    const double z = normal();
    const double root = 1 + z / std::sqrt(9 * mode);
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double u = 1 - uniform();
    if (u < 1 - 0.0331 * z * z * z * z) return mode * cube;
    if (std::log(u) < z * z / 2 + mode * (1 - cube + std::log(cube))) return mode * cube;
  }
}

double Random::beta(double a, double b) {
  const double first = gamma(a);
  return first / (first + gamma(b));
}

double Random::poisson(double mean) {
  if (!(mean > 0)) return 0;
  return static_cast<double>(boost::random::poisson_distribution<Index, double>(mean)(*this));
}

void Random::fill_uniform(float* out, Index count) {
  Random own = *this;
  for (Index i = 0; i < count; i += 2) {
    const result_type bits = own();
    out[i] = static_cast<float>(static_cast<int>(bits >> 40U)) * 0x1p-24F;
    out[std::min(i + 1, count - 1)] =
        static_cast<float>(static_cast<int>((bits >> 8U) & 0xffffffU)) * 0x1p-24F;
  }
  *this = own;
}

__attribute__((flatten)) void Random::fill_normal(float* out, Index count) {
  HighBits bits(*this);
  boost::random::normal_distribution<float> standard;
  for (Index i = 0; i < count; ++i) out[i] = standard(bits);
  *this = bits.source();
}

MatrixF Random::normal_matrix(Index rows, Index columns) {
  MatrixF draws(rows, columns);
  fill_normal(draws.data(), draws.size());
  return draws;
}

Indices Random::permutation(Index count) {
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

}  // namespace omicsplan
