#include "core/gsfa/summary.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <limits>

#include "core/parallel.h"

namespace omicsplan {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double call_cutoff = 0.05;

// The 2.5% point of a distribution with these two moments, which is normal with chance `acting` and
// otherwise zero.
double lower_limit(double mean, double square, double acting) {
  if (!(acting > 0.025)) return 0;
  const double centre = mean / acting;
  const double spread = std::sqrt(std::max(square / acting - centre * centre, 0.0));
  const auto point = [&](double chance) {
    return centre +
           spread * quantile(boost::math::normal(), std::clamp(chance / acting, 1e-12, 1 - 1e-12));
  };
  const double below = point(0.025);
  if (below < 0) return below;
  return acting > 0.975 ? std::max(point(acting - 0.975), 0.0) : 0;
}

double false_sign_rate(double positive, double negative, double draws) {
  return 1 - std::max(positive, negative) / draws;
}

// The value of an effect that does not act.
double shift_of(const GsfaFit& fit, const GsfaOptions& options, Index gene, Index contrast) {
  if (!options.nuisance) return 0;
  return options.nuisance->means(fit.scale.kept[gene], options.contrasts[contrast].term) /
         fit.scale.sds[gene];
}

// The chance that a fit with another seed calls an effect. Chains are independent, so their spread
// gives the Monte Carlo error of its false sign rate.
double chance_of_call(const GsfaFit& fit, const GsfaOptions& options, Index j, Index c) {
  const double keep = options.keep, chains = fit.pooled;
  const bool rises = fit.totals.positive(j, c) >= fit.totals.negative(j, c);
  const double count = (rises ? fit.totals.positive : fit.totals.negative)(j, c);
  const double squares = (rises ? fit.positive_squares : fit.negative_squares)(j, c);
  const double variance = (squares - count * count / chains) / std::max(chains - 1, 1.0) / chains;
  const double excess = 1 - count / (keep * chains) - call_cutoff;
  if (variance <= 0) return excess < 0 ? 1 : 0;
  return std::erfc(excess * keep / std::sqrt(2 * variance)) / 2;
}

// R-hat is the split version of Gelman et al. (2013), and the effective sample size is by batch
// means.
void summarise_effect(const GsfaFit& fit, const GsfaOptions& options, Index j, Index c,
                      EffectSummary& out) {
  const TotalEffects& totals = fit.totals;
  const double keep = options.keep, chains = fit.pooled;
  const double draws = keep * chains, halves = 2 * chains;
  const double mean = totals.sums(j, c) / draws;
  out.mean(j, c) = mean;
  out.direct(j, c) = totals.direct(j, c) / draws;
  out.lfsr(j, c) = false_sign_rate(totals.positive(j, c), totals.negative(j, c), draws);

  const double shift = shift_of(fit, options, j, c), acting = totals.acting(j, c) / draws;
  const double square = totals.squares(j, c) / draws - 2 * shift * mean + shift * shift;
  out.lower(j, c) = std::min(shift, 0.0) + lower_limit(mean - shift, square, acting);
  out.upper(j, c) = std::max(shift, 0.0) - lower_limit(shift - mean, square, acting);

  const auto about_mean = [&](double squares) {
    return std::max(squares - draws * (mean * mean), 0.0);
  };
  const double within = std::max(totals.squares(j, c) - totals.half_squares(j, c), 0.0) /
                        std::max(draws - halves, 1.0);
  const double between = about_mean(totals.half_squares(j, c)) / (halves - 1) / (keep / 2);
  const double variance = within * (1 - 2 / keep) + between;
  const double batch_variance = about_mean(totals.batch_squares(j, c)) / (totals.batches - 1);
  const bool varies = variance > 1e-6 * mean * mean;
  out.rhat(j, c) = varies ? std::sqrt(variance / within) : not_a_number;
  out.ess(j, c) = varies ? draws * std::min(1.0, variance / batch_variance) : not_a_number;

  const double positive = fit.positive_of_half(j, c), negative = fit.negative_of_half(j, c);
  const double first = false_sign_rate(positive, negative, keep * std::ceil(chains / 2));
  const double second =
      false_sign_rate(totals.positive(j, c) - positive, totals.negative(j, c) - negative,
                      keep * std::max(std::floor(chains / 2), 1.0));
  if (std::min(first, second) < call_cutoff) {
    ++out.made;
    if (std::max(first, second) > 0.2 || between / chains > 0.09 * variance) ++out.disputed;
  }
}

MatrixD unit_loadings(const Chain& chain) {
  MatrixD loadings = chain.sums.loadings.cast<double>();
  for (Index k = 0; k < loadings.cols(); ++k) loadings.col(k).normalize();
  return loadings;
}

}  // namespace

SeedCalls calls_of_two_seeds(const GsfaFit& fit, const GsfaOptions& options) {
  SeedCalls calls;
  for (Index c = 0; c < fit.totals.sums.cols(); ++c) {
    for (Index j = 0; j < fit.totals.sums.rows(); ++j) {
      const double chance = chance_of_call(fit, options, j, c);
      calls.of_either += chance * (2 - chance);
      calls.of_one += 2 * chance * (1 - chance);
    }
  }
  return calls;
}

EffectSummary summarise_effects(const GsfaFit& fit, const GsfaOptions& options) {
  const Index genes = fit.totals.sums.rows(), contrasts = fit.totals.sums.cols();
  EffectSummary out;
  out.seeds = calls_of_two_seeds(fit, options);
  for (MatrixD* table :
       {&out.mean, &out.direct, &out.lfsr, &out.lower, &out.upper, &out.rhat, &out.ess})
    table->resize(genes, contrasts);
  for (Index c = 0; c < contrasts; ++c) {
    check_cancelled();
    for (Index j = 0; j < genes; ++j) summarise_effect(fit, options, j, c, out);
  }
  return out;
}

// Factors are paired most alike first.
FactorMatches match_factors(const std::vector<Chain>& chains) {
  if (chains.empty()) return {};
  const MatrixD first = unit_loadings(chains[0]);
  const Index factors = first.cols();
  FactorMatches matches = {std::vector<Indices>(chains.size(), Indices(factors)),
                           VectorD::Zero(factors)};
  for (Index k = 0; k < factors; ++k) matches.orders[0][k] = k;
  for (Index chain = 1; chain < length(chains); ++chain) {
    MatrixD open = first.transpose().lazyProduct(unit_loadings(chains[chain])).cwiseAbs();
    for (Index step = 0; step < factors; ++step) {
      Index own = 0, partner = 0;
      const double cosine = open.maxCoeff(&own, &partner);
      matches.stability[own] += cosine / (length(chains) - 1);
      matches.orders[chain][own] = partner;
      open.row(own).setConstant(-1);
      open.col(partner).setConstant(-1);
    }
  }
  matches.stability = matches.stability.cwiseMin(1.0);
  if (length(chains) == 1) matches.stability.setConstant(not_a_number);
  return matches;
}

}  // namespace omicsplan
