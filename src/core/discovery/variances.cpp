#include "core/discovery/variances.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <limits>
#include <numeric>

namespace omicsplan {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// The mean log of a chi-squared over its degrees of freedom.
double log_bias(double freedom) {
  return boost::math::digamma(freedom / 2) - std::log(freedom / 2);
}

// The degrees of freedom whose log chi-squared has this variance. Beyond 1,000 they change nothing.
double freedom_for(double variance) {
  double below = 0.5, above = 1000;
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = std::sqrt(below * above);
    (boost::math::trigamma(middle / 2) > variance ? below : above) = middle;
  }
  return above;
}

// A line through the means of `values` in up to 20 runs of the `genes`, which are in order of
// level.
VectorD trend_of(const Indices& genes, const VectorD& level, const VectorD& values) {
  const Index runs = std::clamp<Index>(length(genes) / 50, 1, 20);
  VectorD centres = VectorD::Zero(runs), means = centres, counts = centres;
  for (Index k = 0; k < length(genes); ++k) {
    const Index run = k * runs / length(genes);
    centres[run] += level[genes[k]];
    means[run] += values[genes[k]];
    counts[run] += 1;
  }
  centres.array() /= counts.array();
  means.array() /= counts.array();
  VectorD trend = VectorD::Constant(level.size(), missing);
  Index run = 0;
  for (const Index gene : genes) {
    while (run + 2 < runs && level[gene] > centres[run + 1]) ++run;
    const Index next = std::min(run + 1, runs - 1);
    const double gap = centres[next] - centres[run];
    const double share = gap > 0 ? std::clamp((level[gene] - centres[run]) / gap, 0.0, 1.0) : 0;
    trend[gene] = means[run] + share * (means[next] - means[run]);
  }
  return trend;
}

struct Residuals {
  double mean, explained, known;
};

// Leaves the residuals in `values`.
Residuals take_residuals(VectorD& values, const MatrixD& basis, const MatrixD& trait) {
  const auto is_missing = values.array().isNaN().eval();
  const auto known = static_cast<double>(values.size() - is_missing.count());
  const double mean = is_missing.select(0, values).sum() / std::max(known, 1.0);
  values = is_missing.select(0, values.array() - mean);
  if (is_constant(mean, values.norm())) return {missing, missing, known};
  values -= basis * (basis.transpose() * values);
  const VectorD along = trait.transpose() * values;
  values -= trait * along;
  return {mean, along.squaredNorm(), known};
}

// Sets the prior, and turns the sample variances in `fits` into their posteriors' scales.
void moderate(GeneFits& fits, double freedom) {
  Indices genes;
  for (Index gene = 0; gene < fits.level.size(); ++gene) {
    if (!std::isnan(fits.level[gene])) genes.push_back(gene);
  }
  if (genes.empty()) return;
  std::stable_sort(genes.begin(), genes.end(),
                   [&](Index a, Index b) { return fits.level[a] < fits.level[b]; });
  // With few samples, counts can leave no residual at all.
  double usual = 0;
  for (const Index gene : genes) usual += std::log(fits.variance[gene] + 1e-12);
  const double floor = 1e-3 * std::exp(usual / static_cast<double>(genes.size()));
  const VectorD logs = (fits.variance.array() + floor).log() - log_bias(freedom);
  const VectorD trend = trend_of(genes, fits.level, logs);
  double scatter = 0;
  for (const Index gene : genes) scatter += std::pow(logs[gene] - trend[gene], 2);
  scatter = scatter / static_cast<double>(genes.size()) - boost::math::trigamma(freedom / 2);
  // A few genes show too little of their prior to lean on it.
  const double prior = std::min(freedom_for(scatter), 0.5 * static_cast<double>(genes.size()));
  fits.prior_freedom = prior;
  fits.trend = (trend.array() + log_bias(prior)).exp();
  fits.variance = (prior * fits.trend + freedom * fits.variance) / (prior + freedom);
}

}  // namespace

GeneFits fit_genes(const Columns& x, const MatrixD& basis, const MatrixD& trait) {
  constexpr Index range = 512;
  const auto samples = static_cast<double>(x.rows);
  const auto freedom = static_cast<double>(x.rows - basis.cols() - trait.cols());
  GeneFits fits = {VectorD(x.count), VectorD(x.count), VectorD(x.count), {}, 0, {}};
  MatrixD shares = MatrixD::Zero(x.rows, divide_up(x.count, range));
  parallel_ranges(x.count, range, [&](Index first, Index count) {
    VectorD values(x.rows);
    for (Index gene = first; gene < first + count; ++gene) {
      x.read(gene, values.data());
      const Residuals own = take_residuals(values, basis, trait);
      const double left = std::max(freedom - (samples - own.known), 0.0);
      const double squares = values.squaredNorm(), lost = samples / own.known;
      fits.level[gene] = left > 0 ? own.mean : missing;
      fits.variance[gene] = lost * squares / left;
      fits.statistic[gene] = lost * lost * own.explained / std::max<double>(trait.cols(), 1);
      if (squares > 0 && !std::isnan(own.mean))
        shares.col(first / range) += values.cwiseAbs2() / squares;
    }
  });
  moderate(fits, freedom);
  fits.statistic.array() /= fits.variance.array();
  const Eigen::ArrayXd room =
      1 - (basis.rowwise().squaredNorm() + trait.rowwise().squaredNorm()).array();
  fits.sample_variances =
      (room > 1e-6).select(freedom * shares.rowwise().sum().array() / shares.sum() / room, missing);
  return fits;
}

GeneBins spread_genes(const GeneFits& fits, double freedom, Index points) {
  // The points keep the posterior's mean log and its variance, which quantiles alone would shrink.
  Eigen::ArrayXd logs(points);
  for (Index k = 0; k < points; ++k) {
    const double rank = (static_cast<double>(k) + 0.5) / static_cast<double>(points);
    logs[k] = -std::log(quantile(boost::math::chi_squared(freedom), rank));
  }
  logs -= logs.mean();
  logs *= std::sqrt(boost::math::trigamma(freedom / 2) / logs.square().mean());
  const VectorD factors = (logs - log_bias(freedom)).exp();
  const auto repeated = [points](const VectorD& values) -> VectorD {
    const MatrixD copies = values.transpose().replicate(points, 1);
    return Eigen::Map<const VectorD>(copies.data(), copies.size());
  };
  const Index count = points * fits.level.size();
  return {repeated(fits.level),
          repeated(fits.variance).cwiseProduct(factors.replicate(fits.level.size(), 1)),
          repeated(fits.trend), VectorD::Constant(count, 1 / static_cast<double>(count))};
}

GeneBins merge_genes(const GeneBins& genes, Index side) {
  // Equal steps of level, and of the log variance about its trend. The ends hold the tails.
  const auto steps = [side](const Eigen::ArrayXd& values) -> Eigen::ArrayXi {
    const double sd = std::sqrt((values - values.mean()).square().mean());
    const Eigen::ArrayXd places = (values - values.mean()) / (5 * sd + 1e-12) + 0.5;
    return (places.max(0).min(0.999) * static_cast<double>(side)).cast<int>();
  };
  const Eigen::ArrayXd trends = genes.trend.array().log(), logs = genes.variance.array().log();
  const Eigen::ArrayXi bins = steps(genes.level) * static_cast<int>(side) + steps(logs - trends);
  Eigen::Array4Xd sums = Eigen::Array4Xd::Zero(4, side * side);
  for (Index k = 0; k < bins.size(); ++k)
    sums.col(bins[k]) += genes.weight[k] * Eigen::Array4d(genes.level[k], logs[k], trends[k], 1);
  const Index count = (sums.row(3) > 0).count();
  GeneBins merged = {VectorD(count), VectorD(count), VectorD(count), VectorD(count)};
  for (Index bin = 0, k = 0; bin < sums.cols(); ++bin) {
    if (!(sums(3, bin) > 0)) continue;
    merged.weight[k] = sums(3, bin);
    merged.level[k] = sums(0, bin) / sums(3, bin);
    merged.variance[k] = std::exp(sums(1, bin) / sums(3, bin));
    merged.trend[k++] = std::exp(sums(2, bin) / sums(3, bin));
  }
  return merged;
}

}  // namespace omicsplan
