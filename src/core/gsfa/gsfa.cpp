#include "core/gsfa/gsfa.h"

#include <cmath>
#include <functional>
#include <utility>

#include "core/gsfa/summary.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

// The share of two seeds' calls that only one may make, at which no more chains are added.
constexpr double settled_share = 0.05;

void record(const ChainState& state, const std::vector<Contrast>& contrasts,
            Eigen::Ref<VectorD> out) {
  double squares = 0;
  for (const Contrast& contrast : contrasts) squares += state.beta.row(contrast.term).squaredNorm();
  out << static_cast<double>(state.iterations), state.noise_variance.mean(),
      std::sqrt(squares / static_cast<double>(std::max<Index>(1, length(contrasts)))),
      state.included.colwise().mean().transpose().cast<double>();
}

std::pair<Chain, TotalEffects> run_chain(const ScreenData& data, const GsfaOptions& options,
                                         const std::optional<Nuisance>& nuisance, ChainState start,
                                         Seed seed, Progress& progress) {
  const Index thinning = divide_up(options.iterations, 500);
  Sampler sampler(data, options.priors, nuisance, std::move(start), seed);
  // In a short chain, batches shorter than its halves would hide how chains differ.
  Posterior posterior(data, options.factors, options.contrasts, options.keep,
                      options.keep < 100 ? 2 : 20, options.store_draws, nuisance);
  MatrixD trace(3 + options.factors, options.iterations / thinning);
  for (Index done = 1; done <= options.iterations; ++done) {
    const bool kept = done > options.iterations - options.keep;
    sampler.iterate(kept);
    if (kept) posterior.add(sampler);
    if (done % thinning == 0)
      record(sampler.state(), options.contrasts, trace.col(done / thinning - 1));
    progress.advance();
  }
  Chain chain = {sampler.state(), std::move(posterior.factors), std::move(trace)};
  chain.state.direct.resize(0, 0);
  return {std::move(chain), std::move(posterior.totals)};
}

void pool_chain(const TotalEffects& totals, GsfaFit& fit) {
  fit.totals.add(totals);
  fit.positive_squares += totals.positive.cast<double>().cwiseAbs2();
  fit.negative_squares += totals.negative.cast<double>().cwiseAbs2();
  if (fit.pooled++ % 2 == 0) {
    fit.positive_of_half += totals.positive;
    fit.negative_of_half += totals.negative;
  }
}

void run_chains(const ScreenData& data, const GsfaOptions& options,
                const std::function<ChainState(Index, Seed)>& start, GsfaFit& fit) {
  std::optional<Nuisance> nuisance;
  if (options.nuisance)
    nuisance = standardise_nuisance(*options.nuisance, data, fit.drift_variances);
  const Index most = std::max(options.chains, options.most_chains);
  Progress progress(static_cast<double>(most * options.iterations));
  fit.totals = TotalEffects(data.genes(), length(options.contrasts));
  fit.positive_of_half = fit.negative_of_half = fit.totals.positive;
  fit.positive_squares = fit.negative_squares = fit.totals.sums;
  while (fit.pooled < most) {
    const Index first = fit.pooled;
    std::vector<std::optional<std::pair<Chain, TotalEffects>>> wave(
        std::min(options.at_once, options.chains - first % options.chains));
    parallel_for(length(wave), [&](Index k) {
      const Seed seed = derive_seed(options.seed, {first + k});
      wave[k] = run_chain(data, options, nuisance, start(first + k, seed), seed, progress);
    });
    for (auto& finished : wave) {
      pool_chain(finished->second, fit);
      if (first < options.chains || options.store_draws)
        fit.chains.push_back(std::move(finished->first));
    }
    if (fit.pooled < most && fit.pooled % options.chains == 0 &&
        calls_of_two_seeds(fit, options).unshared() <= settled_share)
      return;
  }
}

GsfaFit fit_guides(const ScreenData& data, const GsfaOptions& options) {
  GsfaFit fit = {data.scale(), options.factors};
  fit.drift_variances = drift_variances(*options.nuisance, data, directions_of(options.resumed[0]));
  run_chains(
      data, options,
      [&](Index chain, Seed) { return with_new_terms(options.resumed[chain], data.terms()); }, fit);
  return fit;
}

}  // namespace

GsfaFit fit_gsfa(const Expression& expression, const SparseView& design,
                 const GsfaOptions& options) {
  if (options.held) return fit_guides(ScreenData(expression, design, *options.held), options);
  const ScreenData data(expression, design, options.standardise, options.route);
  GsfaFit fit = {data.scale(), 0};
  if (options.resumed.empty()) {
    if (data.genes() == 0) return fit;
    const Eigenpairs components = leading_components(data, options.factors);
    fit.rank = (components.values.array() > 3e-6 * components.values[0]).count();
    if (fit.rank < options.factors) return fit;
    fit.next_eigenvalue = components.next_value;
    if (options.nuisance)
      fit.drift_variances = drift_variances(*options.nuisance, data, components.vectors);
    const auto start = chain_starts(data, components, options.start);
    run_chains(
        data, options, [&](Index, Seed seed) { return start(seed); }, fit);
  } else {
    if (options.resumed[0].loadings.rows() != data.genes()) return fit;
    fit.rank = options.factors;
    fit.drift_variances = options.drift_variances;
    run_chains(
        data, options, [&](Index chain, Seed) { return options.resumed[chain]; }, fit);
  }
  fit.factors = data.apply(fit.chains[0].sums.factor_map / static_cast<float>(options.keep));
  return fit;
}

}  // namespace omicsplan
