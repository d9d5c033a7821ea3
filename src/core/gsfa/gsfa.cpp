#include "core/gsfa/gsfa.h"

#include <cmath>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {
namespace {

void record(const ChainState& state, const std::vector<Contrast>& contrasts,
            Eigen::Ref<VectorD> out) {
  double squares = 0;
  for (const Contrast& contrast : contrasts) squares += state.beta.row(contrast.term).squaredNorm();
  out << static_cast<double>(state.iterations), state.noise_variance.mean(),
      std::sqrt(squares / static_cast<double>(std::max<Index>(1, length(contrasts)))),
      state.included.colwise().mean().transpose().cast<double>();
}

Chain run_chain(const ScreenData& data, const GsfaOptions& options, ChainState start, Seed seed,
                Progress& progress) {
  const Index thinning = divide_up(options.iterations, 500);
  Sampler sampler(data, options.priors, std::move(start), seed);
  Posterior posterior(data, options.factors, options.contrasts, options.keep, options.store_draws);
  MatrixD trace(3 + options.factors, options.iterations / thinning);
  for (Index done = 1; done <= options.iterations; ++done) {
    sampler.iterate();
    if (done > options.iterations - options.keep) posterior.add(sampler);
    if (done % thinning == 0)
      record(sampler.state(), options.contrasts, trace.col(done / thinning - 1));
    progress.advance();
  }
  return {sampler.state(), std::move(posterior), std::move(trace)};
}

}  // namespace

GsfaFit fit_gsfa(const Expression& expression, const SparseView& design,
                 const GsfaOptions& options) {
  const ScreenData data(expression, design, options.standardise, options.route);
  GsfaFit fit = {data.kept, data.sds, options.factors, {}, {}};
  Eigenpairs components;
  if (options.resumed.empty()) {
    fit.rank = 0;
    if (data.genes() == 0) return fit;
    components = leading_components(data, options.factors);
    fit.rank = (components.values.array() > 3e-6 * components.values[0]).count();
    if (fit.rank < options.factors) return fit;
  } else if (options.resumed[0].loadings.rows() != data.genes()) {
    fit.rank = 0;
    return fit;
  }

  Progress progress(static_cast<double>(options.chains * options.iterations));
  fit.chains.resize(options.chains);
  parallel_for(options.chains, [&](Index chain) {
    const Seed seed = derive_seed(options.seed, {chain});
    ChainState start = options.resumed.empty() ? start_chain(data, components, options.start, seed)
                                               : options.resumed[chain];
    fit.chains[chain] = run_chain(data, options, std::move(start), seed, progress);
  });
  fit.factors = data.apply(fit.chains[0]->posterior.factor_map / static_cast<float>(options.keep));
  return fit;
}

}  // namespace omicsplan
