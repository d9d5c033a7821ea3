// Skovgaard's (1987) double saddlepoint: each item is taken with chance q, given how many were.
#include "core/screen/saddlepoint.h"

#include <algorithm>
#include <cmath>

namespace omicsplan {
namespace {

double both_normal_tails(double z) { return std::erfc(z / std::sqrt(2.0)); }

// With K the cumulant generating function of the count and the sum, K(s, t) - s drawn - t sum, and
// its first and second derivatives.
struct Tilt {
  double s, t, value, by_s, by_t, by_ss, by_st, by_tt;

  double determinant() const { return by_ss * by_tt - by_st * by_st; }
};

class Cumulants {
 public:
  Cumulants(const Pool& pool, double drawn, double blur, double sum)
      : pool_(pool), drawn_(drawn), blur_(blur), sum_(sum), share_(drawn / pool.counts.sum()) {}

  Tilt at(double s, double t) {
    odds_ = (std::log(share_ / (1 - share_)) + s + t * pool_.values).min(700);
    chance_ = odds_.exp();
    const double logs = (pool_.counts * ((1 + chance_) * (1 - share_)).log()).sum();
    spread_ = (1 + chance_).inverse();
    chance_ *= pool_.counts * spread_;
    spread_ *= chance_;
    return {s,
            t,
            logs + blur_ * t * t / 2 - s * drawn_ - t * sum_,
            chance_.sum() - drawn_,
            (chance_ * pool_.values).sum() + blur_ * t - sum_,
            spread_.sum(),
            (spread_ * pool_.values).sum(),
            (spread_ * pool_.values.square()).sum() + blur_};
  }

  // Newton's method on a convex function. A rare large value makes a full step overshoot.
  Tilt minimum() {
    Tilt best = at(0, 0);
    double reach = 4 / pool_.values.abs().maxCoeff();
    for (int step = 0; step < 200; ++step) {
      const double ds = (best.by_st * best.by_t - best.by_tt * best.by_s) / best.determinant();
      const double dt = (best.by_st * best.by_s - best.by_ss * best.by_t) / best.determinant();
      if (!(-(ds * best.by_s + dt * best.by_t) > 1e-7)) break;
      const double size = std::abs(dt) + std::abs(ds) / pool_.values.abs().maxCoeff();
      const double length = std::min(1.0, reach / size);
      const Tilt next = at(best.s + length * ds, best.t + length * dt);
      const bool better = next.value < best.value;
      reach = better ? 2 * reach : length * size / 4;
      if (better) best = next;
    }
    return best;
  }

 private:
  const Pool& pool_;
  double drawn_, blur_, sum_, share_;
  Eigen::ArrayXd odds_, chance_, spread_;
};

}  // namespace

double two_sided_tail(const Pool& pool, double drawn, double blur, double sum) {
  const double count_variance = drawn * (1 - drawn / pool.counts.sum());
  const double variance =
      count_variance * (pool.counts * pool.values.square()).sum() / pool.counts.sum();
  if (!(variance + blur > 0)) return 1;
  // Values on a lattice reach their sum in whole steps, so its tail starts half a step earlier.
  const Index gaps = pool.values.size() - 1;
  const double step = gaps > 0 ? (pool.values.tail(gaps) - pool.values.head(gaps)).minCoeff() : 0;
  sum = std::copysign(std::max(std::abs(sum) - step / 2, 0.0), sum);
  // The formula is 0 / 0 at the mean, where the normal distribution serves.
  const double z = std::abs(sum) / std::sqrt(variance + blur);
  if (z < 0.1 || variance < 1e-6 * blur) return both_normal_tails(z);

  // Some blur keeps the saddlepoint finite when the sum is the largest that can be drawn.
  const Tilt tilt = Cumulants(pool, drawn, std::max(blur, 1e-4 * variance), sum).minimum();
  const double w = std::sqrt(-2 * tilt.value);
  const double u = std::abs(tilt.t) * std::sqrt(tilt.determinant() / count_variance);
  const double tail = w > 0 && u > 0 ? both_normal_tails(w + std::log(u / w) / w) : 1;
  // Beside a jump in the distribution u vanishes, and Chernoff's bound is the tighter.
  const double none_tilted = std::sqrt(2 * std::acos(-1.0) * count_variance);
  return std::min({1.0, tail, 2 * none_tilted * std::exp(tilt.value)});
}

}  // namespace omicsplan
