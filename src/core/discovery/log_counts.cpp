#include "core/discovery/log_counts.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace omicsplan {
namespace {

constexpr double lowest = -10, highest = 8, step = 0.125;

LogCount exact(double log_rate) {
  const double rate = std::exp2(log_rate);
  double chance = std::exp(-rate), mean = 0, square = 0, slope = 0;
  for (int count = 0; count < 2 * rate + 30; ++count) {
    const double value = std::log2(count + 0.5);
    mean += chance * value;
    square += chance * value * value;
    slope += chance * value * (count - rate) * std::log(2.0);
    chance *= rate / (count + 1);
  }
  return {mean, square - mean * mean, slope};
}

LogCount blend(const LogCount& first, const LogCount& second, double share) {
  const auto mix = [share](double a, double b) { return a + share * (b - a); };
  return {mix(first.mean, second.mean), mix(first.variance, second.variance),
          mix(first.slope, second.slope)};
}

LogCount at_one_rate(double log_rate) {
  static const std::vector<LogCount> table = [] {
    std::vector<LogCount> rows;
    for (int row = 0; lowest + row * step <= highest; ++row)
      rows.push_back(exact(lowest + row * step));
    return rows;
  }();
  if (log_rate >= highest)
    return {log_rate, table.back().variance * std::exp2(highest - log_rate), 1};
  const double place = (std::max(log_rate, lowest) - lowest) / step;
  const auto row = static_cast<std::size_t>(place);
  return blend(table[row], table[row + 1], place - static_cast<double>(row));
}

}  // namespace

LogCount log_count(double log_rate, double spread) {
  if (spread == 0) return at_one_rate(log_rate);
  // Gauss and Hermite's rule of three points.
  const double reach = std::sqrt(3.0) * spread;
  const LogCount ends = blend(at_one_rate(log_rate - reach), at_one_rate(log_rate + reach), 0.5);
  return blend(at_one_rate(log_rate), ends, 1.0 / 3);
}

double log_rate_for(double mean, double spread) {
  double below = lowest, above = std::max(mean, 0.0) + 1;
  for (int halving = 0; halving < 16; ++halving) {
    const double middle = (below + above) / 2;
    (log_count(middle, spread).mean < mean ? below : above) = middle;
  }
  return (below + above) / 2;
}

}  // namespace omicsplan
