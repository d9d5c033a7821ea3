#include "core/linalg/box_minimiser.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/kernels.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

constexpr Index memory = 8;
constexpr Index stretch = 32768;

// One number from each stretch of a long vector, in parallel.
Eigen::ArrayXd by_stretch(Index size, const std::function<double(Index, Index)>& compute) {
  Eigen::ArrayXd parts = Eigen::ArrayXd::Zero(divide_up(size, stretch) + 1);
  parallel_ranges(size, stretch, [&](Index first, Index count) {
    parts[first / stretch] = compute(first, count);
  });
  return parts;
}

double dot(const VectorF& a, const VectorF& b) {
  return by_stretch(a.size(),
                    [&](Index first, Index count) {
                      return kernels<float>().dot(&a[first], &b[first], count);
                    })
      .sum();
}

}  // namespace

bool BoxMinimiser::start() {
  pairs_.clear();
  value_ = function_(point, gradient);
  return std::isfinite(value_);
}

bool BoxMinimiser::minimise(double tolerance, int most_steps) {
  for (int step = 0; step < most_steps; ++step) {
    if (find_free() <= tolerance) return true;
    if (take_step(direction())) continue;
    const bool had_memory = !pairs_.empty();
    start();
    if (!had_memory) break;
  }
  return false;
}

double BoxMinimiser::find_free() {
  free_.resize(point.size());
  descent_.resize(point.size());
  return by_stretch(point.size(),
                    [&](Index first, Index count) {
                      float largest = 0;
                      for (Index i = first; i < first + count; ++i) {
                        free_[i] = pinned(i) ? 0.0F : 1.0F;
                        descent_[i] = -free_[i] * static_cast<float>(gradient[i]);
                        largest = std::max(largest, std::abs(descent_[i]) * inverse_curvature[i]);
                      }
                      return largest;
                    })
      .maxCoeff();
}

// The two-loop recursion (Nocedal 1980), on the free entries.
VectorF BoxMinimiser::direction() const {
  VectorF result = descent_;
  const auto add = [&](double weight, const VectorF& vector) {
    parallel_ranges(result.size(), stretch, [&](Index first, Index count) {
      result.segment(first, count) +=
          static_cast<float>(weight) *
          vector.segment(first, count).cwiseProduct(free_.segment(first, count));
    });
  };
  std::vector<double> weights(pairs_.size());
  for (Index k = length(pairs_) - 1; k >= 0; --k) {
    weights[k] = pairs_[k].inverse_product * dot(pairs_[k].step, result);
    add(-weights[k], pairs_[k].turn);
  }
  result.array() *= static_cast<float>(scale_) * inverse_curvature.array();
  for (Index k = 0; k < length(pairs_); ++k) {
    add(weights[k] - pairs_[k].inverse_product * dot(pairs_[k].turn, result), pairs_[k].step);
  }
  return result;
}

bool BoxMinimiser::take_step(const VectorF& direction) {
  const Index size = point.size();
  trial_.resize(size);
  Pair pair = {VectorF(), VectorF(), 0};
  if (length(pairs_) == memory) {
    pair = std::move(pairs_.front());
    pairs_.pop_front();
  }
  pair.step.resize(size);
  pair.turn.resize(size);
  for (int halvings = 0; halvings < 20; ++halvings) {
    const double fraction = std::pow(0.3, halvings);
    const double expected =
        by_stretch(size, [&](Index first, Index count) {
          double fall = 0;
          for (Index i = first; i < first + count; ++i) {
            trial_[i] = std::clamp<double>(point[i] + fraction * direction[i], lower[i], upper[i]);
            pair.step[i] = static_cast<float>(trial_[i] - point[i]);
            fall -= gradient[i] * pair.step[i];
          }
          return fall;
        }).sum();
    if (!(expected > 0)) continue;
    const double value = function_(trial_, trial_gradient_);
    // Near the minimum the fall is smaller than the rounding in the value.
    if (!(value <= value_ - 1e-4 * expected + 1e-13 * (1 + std::abs(value_)))) continue;
    const double bend = by_stretch(size, [&](Index first, Index count) {
                          auto turn = pair.turn.segment(first, count);
                          turn = (trial_gradient_ - gradient).segment(first, count).cast<float>();
                          turn.array() *= free_.segment(first, count).array();
                          return turn.cwiseAbs2().dot(inverse_curvature.segment(first, count));
                        }).sum();
    const double product = dot(pair.step, pair.turn);
    if (product > 0 && bend > 0) {
      pair.inverse_product = 1 / product;
      scale_ = product / bend;
      pairs_.push_back(std::move(pair));
    }
    point.swap(trial_);
    gradient.swap(trial_gradient_);
    value_ = value;
    return true;
  }
  return false;
}

}  // namespace omicsplan
