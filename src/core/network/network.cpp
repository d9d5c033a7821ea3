#include "core/network/network.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/network/look_ahead.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

// From just under the largest correlation, where the first edge appears.
std::vector<double> default_rhos(const MatrixF& s) {
  std::vector<double> rhos = {0.9 * largest_correlation(s)};
  while (rhos.back() > 0.01) rhos.push_back(0.85 * rhos.back());
  return rhos;
}

void walk_path(const MatrixF& s, double samples, const NetworkOptions& options, Progress& progress,
               NetworkFit& fit) {
  const auto genes = static_cast<double>(s.cols());
  const double edge_cost = std::log(samples) + 4 * options.gamma * std::log(genes);
  // Past this the Cholesky factor fills in, and a fit takes far longer than all before it.
  const double most_edges = std::min(60 * genes, 1e5);
  // Up to this many genes the whole grid is quick.
  constexpr Index few = 200;
  const bool adaptive = options.rhos.empty();
  const std::vector<double> rhos = adaptive ? default_rhos(s) : options.rhos;
  std::optional<LookAhead> ahead;
  if (adaptive && s.cols() > few) ahead.emplace(s, rhos, Criterion{samples, edge_cost});
  Network network = {no_edges(s.cols())};
  Index best = 0;
  for (Index step = 0; step < length(rhos); ++step) {
    network = solve_network(s, rhos[step], VectorD::Ones(s.cols()), network.precision);
    const auto edges = static_cast<double>(network.precision.edges.size());
    // A matrix that is not positive definite has no likelihood.
    const double ebic = std::isfinite(network.residual)
                            ? edge_cost * edges - samples * network.log_likelihood
                            : std::numeric_limits<double>::infinity();
    fit.path.push_back({rhos[step], length(network.precision.edges), ebic, network.residual});
    if (step == 0 || ebic < fit.path[best].ebic) {
      best = step;
      fit.plain = network;
    }
    progress.advance();
    if (!ahead) continue;
    fit.too_dense = edges > most_edges && step + 1 < length(rhos);
    if (fit.too_dense) break;
    // The criterion can rise for many steps and then fall below its first minimum. Near the least
    // value the forecast is too rough to judge, so two steps past it are always fitted.
    const double drop = ebic - fit.path[best].ebic;
    if (step >= best + 2 && !ahead->may_fall(step, edges, drop, most_edges)) break;
  }
}

void reweight(const MatrixF& s, Index steps, Progress& progress, NetworkFit& fit) {
  Network& network = fit.reweighted = fit.plain;
  fit.objectives = {log_penalised(network)};
  VectorD weights;
  for (Index step = 0; step < steps; ++step) {
    VectorD next_weights = hub_weights(network);
    // A step before the last only gives the next its weights.
    const Effort effort = {step + 1 < steps ? network_tolerance : 0, large_block};
    Network next = solve_network(s, network.rho, next_weights, network.precision, effort);
    fit.cut_short = network.converged() && !next.converged();
    // A step that gains nothing shows that the last was already the fixed point.
    if (fit.cut_short || !(log_penalised(next) > fit.objectives.back())) break;
    network = std::move(next);
    weights = std::move(next_weights);
    fit.objectives.push_back(log_penalised(network));
    progress.advance();
  }
  if (network.certified) return;
  network = solve_network(s, network.rho, weights, network.precision);
  fit.objectives.back() = log_penalised(network);
}

}  // namespace

NetworkFit fit_network(const Columns& x, const NetworkOptions& options) {
  const Index path_length = options.rhos.empty() ? 10 : length(options.rhos);
  Progress progress(static_cast<double>(path_length + options.reweightings + options.splits));
  NetworkFit fit;
  NetworkOptions chosen = options;
  const Resampling resampling = {x, options.reweightings, options.seed, progress};
  if (options.by_held_out) {
    fit.held_out = held_out_path(resampling);
    chosen.rhos = {sparsest_of_the_best(fit.held_out)};
  }
  {
    const Reservation memory(4 * x.count * x.count);
    const MatrixF s = correlations(standardized<float>(x, fit.moments));
    walk_path(s, static_cast<double>(x.rows), chosen, progress, fit);
    reweight(s, options.reweightings, progress, fit);
  }
  if (options.splits > 0)
    fit.stability = edge_stability(resampling, fit.plain, fit.reweighted, options.splits);
  return fit;
}

}  // namespace omicsplan
