#include "core/discovery/power.h"

#include <array>
#include <boost/math/distributions/fisher_f.hpp>

#include "core/discovery/log_counts.h"

namespace omicsplan {
namespace {

// Gauss and Hermite's rule of five points.
constexpr std::array<double, 5> nodes = {-2.856970, -1.355626, 0, 1.355626, 2.856970};
constexpr std::array<double, 5> node_weights = {0.0112574, 0.2220759, 0.5333334, 0.2220759,
                                                0.0112574};

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// A gene is called when the root of its trait's sum of squares, which is about normal, is above the
// cutoff times its moderated standard deviation. Both are in units of that normal's spread.
struct Statistics {
  Statistics(const Changes& changes, const GeneTest& test)
      : centre(changes.effect.size()), deviations(changes.effect.size(), nodes.size()) {
    const Eigen::ArrayXd squares =
        test.information * changes.effect.array().square() / changes.variance.array();
    const double others = test.columns - 1;
    const Eigen::ArrayXd spread = (1 - others / (2 * (squares + test.columns))).sqrt();
    centre = (squares + test.columns - spread.square()).sqrt() / spread;
    const double prior = changes.prior_freedom, skew = 2 / (9 * test.freedom);
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      // Wilson and Hilferty's quantile of the sample variance.
      const double ratio = std::pow(std::max(1 - skew + nodes[k] * std::sqrt(skew), 0.0), 3);
      const Eigen::ArrayXd moderated =
          (prior * changes.trend.array() / changes.variance.array() + test.freedom * ratio) /
          (prior + test.freedom);
      deviations.col(static_cast<Index>(k)) = moderated.sqrt() / spread;
    }
  }

  VectorD power(double cutoff, double level) const {
    VectorD result(centre.size());
    for (Index gene = 0; gene < centre.size(); ++gene) {
      double chance = 0;
      for (std::size_t k = 0; k < nodes.size(); ++k) {
        const double gap = cutoff * deviations(gene, static_cast<Index>(k)) - centre[gene];
        if (gap < 6)
          chance += node_weights[k] * (gap < -6 ? 1 : std::erfc(gap / std::sqrt(2.0)) / 2);
      }
      // The far tail is left out above, and matters only for an effect of next to nothing.
      result[gene] = std::clamp(chance, level, 1.0);
    }
    return result;
  }

  Eigen::ArrayXd centre;
  Eigen::ArrayXXd deviations;
};

// The variance between subjects is what counting leaves of the whole. It shows less at a low rate.
double variance_at(double whole, const LogCount& before, const LogCount& after,
                   const Conditions& conditions) {
  const double between =
      std::max(whole - before.variance, 0.0) / std::pow(std::max(before.slope, 0.3), 2);
  const double ahead =
      std::max(conditions.luck * between + conditions.cell_variances, between / 10);
  return ahead * std::pow(std::max(after.slope, 0.3), 2) +
         after.variance * std::min(whole / std::max(before.variance, 1e-300), 1.0);
}

}  // namespace

Calls expected_calls(const Changes& changes, const GeneTest& test) {
  const Statistics statistics(changes, test);
  const boost::math::fisher_f_distribution<double, InDouble> null(
      test.columns, test.freedom + changes.prior_freedom);
  const double unchanged = std::max(1 - changes.weight.sum(), 0.0);
  // From above, to the largest share that has that many p-values under `fdr` times itself. A gene
  // that is called counts itself.
  Calls calls = {std::min(1.0, 1.1 - unchanged), {}};
  for (int step = 0; step < 30; ++step) {
    const double level = test.fdr * std::min(calls.share + 1 / test.genes, 1.0);
    const double cutoff = std::sqrt(test.columns * quantile(complement(null, level)));
    const double before = calls.share;
    calls.power = statistics.power(cutoff, level);
    calls.share = unchanged * level + changes.weight.dot(calls.power);
    if (std::abs(calls.share - before) < 0.005 * before + 0.01 / test.genes) break;
  }
  return calls;
}

Changes stated_changes(const GeneBins& bins, double prior_freedom, const Conditions& conditions) {
  const Index count = 2 * bins.level.size();
  Changes changes = {VectorD(count), VectorD(count), VectorD(count), VectorD(count), prior_freedom};
  const auto measured = [&](double log_rate, double spread) {
    return conditions.is_counted ? log_count(log_rate, spread) : LogCount{log_rate, 0, 1};
  };
  for (Index k = 0; k < count; ++k) {
    const Index bin = k / 2;
    const double log_rate = bins.level[bin] + conditions.log_depth;
    const LogCount before = measured(bins.level[bin], conditions.depth_spread);
    const LogCount first = measured(log_rate, 0);
    const LogCount second = measured(log_rate + (k % 2 == 0 ? -1 : 1) * conditions.log_fold, 0);
    // Each group's variance counts by the inverse of its size.
    const auto pooled = [&](double whole) {
      const double share = conditions.second_share;
      return share * variance_at(whole, before, first, conditions) +
             (1 - share) * variance_at(whole, before, second, conditions) + 1e-300;
    };
    changes.effect[k] = std::abs(second.mean - first.mean);
    changes.variance[k] = pooled(bins.variance[bin]);
    changes.trend[k] = pooled(bins.trend[bin]);
    changes.weight[k] = conditions.changed * bins.weight[bin] / 2;
  }
  return changes;
}

}  // namespace omicsplan
