// A gene's values are put into a few dozen bins, so a test costs the guide's cells and those bins,
// however many reference cells there are. What the bins hide is treated as normal.
#include "core/screen/permutation.h"

#include <cmath>

#include "core/linalg/standardize.h"
#include "core/parallel.h"
#include "core/screen/saddlepoint.h"

namespace omicsplan {
namespace {

class Histogram {
 public:
  // Bins widen as the root of the distance from the mean, which is in standard deviations.
  void add(double value) {
    const double position = middle + std::copysign(6 * std::sqrt(std::abs(value)), value);
    const auto bin = static_cast<Index>(std::clamp(position, 0.0, bins - 1.0));
    counts_[bin] += 1;
    sums_[bin] += value;
    squares_ += value * value;
  }

  double count() const { return counts_.sum(); }

  // Fills `pool`, and returns the sum of squares within the bins.
  double describe(Pool& pool) const {
    const Index filled = (counts_ > 0).count();
    pool.values.resize(filled);
    pool.counts.resize(filled);
    for (Index bin = 0, k = 0; bin < bins; ++bin) {
      if (counts_[bin] == 0) continue;
      pool.values[k] = sums_[bin] / counts_[bin];
      pool.counts[k++] = counts_[bin];
    }
    const double within = squares_ - (pool.counts * pool.values.square()).sum();
    pool.values -= sums_.sum() / count();
    return std::max(within, 0.0);
  }

 private:
  static constexpr Index bins = 192;
  static constexpr double middle = 96;
  using Bins = Eigen::Array<double, bins, 1>;

  Bins counts_ = Bins::Zero(), sums_ = Bins::Zero();
  double squares_ = 0;
};

void test_gene(Eigen::Ref<VectorD> values, Index gene, const Comparisons& comparisons,
               const std::vector<char>& in_reference, Eigen::Ref<MatrixD>& p_values) {
  const double unit = standardize(values).inverse_sd();
  Histogram reference;
  for (const Index cell : comparisons.reference) reference.add(values[cell]);
  Pool pool;
  for (Index guide = 0; guide < comparisons.guides.columns; ++guide) {
    Histogram pooled = reference;
    double own = 0;
    comparisons.guides.for_entries(guide, 0, values.size(), [&](Index cell, double) {
      if (in_reference[cell] == 0) pooled.add(values[cell]);
      ++own;
    });
    // The guide's sum about the pool's mean is the difference of means times this.
    const double weight = own * (1 - own / pooled.count());
    const double blur = weight * pooled.describe(pool) / pooled.count() +
                        std::pow(weight * unit, 2) * comparisons.added_variances(gene, guide);
    const double sum = weight * unit * comparisons.differences(gene, guide);
    p_values(gene, guide) = two_sided_tail(pool, own, blur, sum);
  }
}

}  // namespace

void permutation_p_values(const Expression& expression, const Comparisons& comparisons,
                          Eigen::Ref<MatrixD> p_values) {
  std::vector<char> in_reference(expression.cells(), 0);
  for (const Index cell : comparisons.reference) in_reference[cell] = 1;
  Progress progress(static_cast<double>(expression.genes()));
  parallel_ranges(expression.genes(), 16, [&](Index first, Index count) {
    MatrixD block = expression.read({0, expression.cells()}, {first, count});
    for (Index k = 0; k < count; ++k) {
      check_cancelled();
      test_gene(block.col(k), first + k, comparisons, in_reference, p_values);
    }
    progress.advance(count);
  });
}

}  // namespace omicsplan
