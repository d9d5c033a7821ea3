#include <cmath>
#include <cstring>
#include <utility>

#include "bind.h"
#include "core/gsfa/summary.h"
#include "core/parallel.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

Priors to_priors(const Rcpp::List& priors) {
  const auto pair = [&](const char* name) {
    const VectorD values = to_vector(priors[name]);
    return Parameters{values[0], values[1]};
  };
  return {priors["mixture"],
          pair("guide_density"),
          pair("guide_variance"),
          pair("loading_density"),
          pair("loading_variance"),
          pair("spike_ratio"),
          pair("noise_variance"),
          to_vector(priors["direct_sizes"]).cwiseAbs2(),
          to_vector(priors["direct_weights"])};
}

// A fit keeps two matrices of genes by terms for every chain, so they are stored as their bytes.
template <class T>
Rcpp::RawVector pack(const Matrix<T>& values) {
  const auto* bytes = reinterpret_cast<const Rbyte*>(values.data());
  return {bytes, bytes + sizeof(T) * values.size()};
}

template <class T>
Matrix<T> unpack(const Rcpp::RawVector& bytes, const ChainState& state) {
  Matrix<T> values(state.loadings.rows(), state.beta.rows());
  if (static_cast<size_t>(bytes.size()) != sizeof(T) * values.size())
    Rcpp::stop("The stored chain is damaged.");
  std::memcpy(values.data(), bytes.begin(), bytes.size());
  return values;
}

ChainState to_state(const Rcpp::List& state) {
  ChainState result = {view_dense(state["beta"]),
                       to_vector(state["guide_density"]),
                       to_vector(state["guide_variance"]),
                       view_dense(state["loadings"]).cast<float>(),
                       view_dense(state["included"]).cast<float>(),
                       to_vector(state["loading_density"]),
                       to_vector(state["loading_variance"]),
                       to_vector(state["spike_ratio"]),
                       to_vector(state["noise_variance"]).cast<float>(),
                       Rcpp::as<int>(state["iterations"])};
  if (state.containsElementNamed("offsets") && Rf_xlength(state["offsets"]) > 0) {
    result.drift = view_dense(state["drift"]);
    result.offsets = unpack<float>(state["offsets"], result);
    result.sizes = unpack<std::uint8_t>(state["sizes"], result);
    result.size_weights = view_dense(state["size_weights"]);
  }
  return result;
}

Rcpp::List from_state(const ChainState& state) {
  return Rcpp::List::create(
      Named("beta") = from_matrix(state.beta),
      Named("guide_density") = from_vector(state.guide_density),
      Named("guide_variance") = from_vector(state.guide_variance),
      Named("loadings") = from_matrix(state.loadings),
      Named("included") = from_matrix(state.included),
      Named("loading_density") = from_vector(state.loading_density),
      Named("loading_variance") = from_vector(state.loading_variance),
      Named("spike_ratio") = from_vector(state.spike_ratio),
      Named("noise_variance") = from_vector(state.noise_variance),
      Named("iterations") = static_cast<int>(state.iterations),
      Named("drift") = from_matrix(state.drift), Named("offsets") = pack(state.offsets),
      Named("sizes") = pack(state.sizes), Named("size_weights") = from_matrix(state.size_weights));
}

NuisanceInput to_nuisance(const Rcpp::List& nuisance) {
  std::vector<Role> roles;
  for (const Index role : to_indices(nuisance["roles"])) roles.push_back(static_cast<Role>(role));
  return {roles, to_indices(nuisance["groups"]), to_vector(nuisance["guide_weights"]),
          view_dense(nuisance["means"]), view_dense(nuisance["variances"])};
}

GsfaOptions to_options(const Rcpp::List& problem) {
  const auto count = [&](const char* name) { return Index{Rcpp::as<int>(problem[name])}; };
  GsfaOptions options;
  options.factors = count("factors");
  options.priors = to_priors(problem["priors"]);
  options.start = static_cast<Start>(count("start") - 1);
  for (const auto& state : Rcpp::List(problem["resumed"]))
    options.resumed.push_back(to_state(state));
  options.chains = count("chains");
  if (problem.containsElementNamed("most_chains")) options.most_chains = count("most_chains");
  options.at_once = count("at_once");
  options.iterations = count("iterations");
  options.keep = count("keep");
  options.store_draws = problem["draws"];
  const Indices terms = to_indices(problem["terms"]), controls = to_indices(problem["controls"]);
  for (Index c = 0; c < length(terms); ++c) options.contrasts.push_back({terms[c], controls[c]});
  if (problem.containsElementNamed("nuisance")) {
    const Rcpp::List nuisance = problem["nuisance"];
    options.nuisance.emplace(to_nuisance(nuisance));
    options.drift_variances = to_vector(nuisance["drift_variances"]);
  }
  if (problem.containsElementNamed("held")) {
    const Rcpp::List held = problem["held"];
    options.held = {to_indices(held["kept"]), to_vector(held["mean"]), to_vector(held["sd"])};
  }
  options.seed = to_seed(problem["seed"]);
  options.standardise = problem["standardise"];
  options.route = static_cast<Route>(count("route") - 1);
  return options;
}

Rcpp::List from_chain(const Chain& chain) {
  const FactorSums& sums = chain.sums;
  return Rcpp::List::create(Named("state") = from_state(chain.state),
                            Named("trace") = from_matrix(chain.trace.transpose()),
                            Named("guide_effects") = from_matrix(sums.guide_effects),
                            Named("guide_included") = from_matrix(sums.guide_included),
                            Named("loadings") = from_matrix(sums.loadings),
                            Named("included") = from_matrix(sums.included),
                            Named("noise_variance") = from_vector(sums.noise_variance),
                            Named("draws") = from_matrix(sums.draws));
}

struct SummarisedFit {
  GsfaFit fit;
  EffectSummary effects;
  FactorMatches matches;
};

SummarisedFit fit_and_summarise(const Expression& expression, const SparseView& design,
                                const GsfaOptions& options) {
  GsfaFit fit = fit_gsfa(expression, design, options);
  EffectSummary effects = summarise_effects(fit, options);
  FactorMatches matches = match_factors(fit.chains);
  return {std::move(fit), std::move(effects), std::move(matches)};
}

template <class Values>
auto with_na(const Values& values) {
  return values.unaryExpr([](double value) { return std::isnan(value) ? NA_REAL : value; });
}

Rcpp::List from_effects(const EffectSummary& effects) {
  return Rcpp::List::create(
      Named("mean") = from_matrix(effects.mean), Named("direct") = from_matrix(effects.direct),
      Named("lfsr") = from_matrix(effects.lfsr), Named("lower") = from_matrix(effects.lower),
      Named("upper") = from_matrix(effects.upper),
      Named("rhat") = from_matrix(with_na(effects.rhat)),
      Named("ess") = from_matrix(with_na(effects.ess)),
      Named("calls") =
          Rcpp::NumericVector::create(Named("made") = static_cast<double>(effects.made),
                                      Named("disputed") = static_cast<double>(effects.disputed),
                                      Named("of_either_seed") = effects.seeds.of_either,
                                      Named("of_one_seed") = effects.seeds.of_one));
}

Rcpp::List from_fit(const SummarisedFit& result) {
  const GsfaFit& fit = result.fit;
  Rcpp::List chains, orders;
  for (const Indices& order : result.matches.orders) orders.push_back(from_indices(order));
  for (const auto& chain : fit.chains) chains.push_back(from_chain(chain));
  return Rcpp::List::create(
      Named("kept") = from_indices(fit.scale.kept), Named("mean") = from_vector(fit.scale.means),
      Named("sd") = from_vector(fit.scale.sds), Named("rank") = static_cast<int>(fit.rank),
      Named("chains") = chains, Named("pooled") = static_cast<int>(fit.pooled),
      Named("effects") = from_effects(result.effects), Named("orders") = orders,
      Named("stability") = from_vector(with_na(result.matches.stability)),
      Named("next_eigenvalue") = fit.next_eigenvalue,
      Named("drift_variances") = from_vector(fit.drift_variances),
      Named("factors") = from_matrix(fit.factors));
}

}  // namespace

// Several fits share the threads, and a single one has them all.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_gsfa(const Rcpp::List& problems, const Rcpp::List& job) {
  std::vector<std::unique_ptr<Expression>> expressions;
  std::vector<SparseView> designs;
  std::vector<GsfaOptions> options;
  for (const Rcpp::List problem : problems) {
    expressions.push_back(to_expression(problem["expression"]));
    designs.push_back(view_sparse(problem["design"]));
    options.push_back(to_options(problem));
  }
  std::vector<SummarisedFit> fits(options.size());
  run_job(job, [&] {
    parallel_for(length(fits), [&](Index i) {
      fits[i] = fit_and_summarise(*expressions[i], designs[i], options[i]);
    });
  });
  Rcpp::List out(length(fits));
  for (Index i = 0; i < out.size(); ++i) out[i] = from_fit(fits[i]);
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_leading_variances(SEXP expression, int count, const Rcpp::List& job) {
  const auto source = to_expression(expression);
  VectorD values;
  Index genes = 0;
  run_job(job, [&] {
    const ScreenData data(*source, {source->cells(), 0, nullptr, nullptr, nullptr}, true,
                          Route::automatic);
    genes = data.genes();
    if (genes > 0) values = leading_components(data, count).values;
  });
  return Rcpp::List::create(Named("values") = from_vector(values),
                            Named("genes") = static_cast<int>(genes));
}
