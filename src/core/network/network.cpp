#include "core/network/network.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "core/linalg/products.h"
#include "core/network/block.h"
#include "core/network/look_ahead.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {
namespace {

// A constant gene is correlated with nothing.
MatrixF correlations(const Columns& x, std::vector<Moments>& moments) {
  MatrixF s = gram(standardized<float>(x, moments), 1 / static_cast<float>(x.rows));
  s.diagonal().setOnes();
  return s;
}

// Genes that no chain of |S_ij| > r_ij joins have no edge between them (Witten, Friedman and Simon
// 2011; Mazumder and Hastie 2012).
std::vector<Block> split_blocks(const MatrixF& s, const VectorF& half, bool interim) {
  const Index genes = s.cols();
  Indices leader(genes);
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](Index gene) {
    while (leader[gene] != gene) gene = leader[gene] = leader[leader[gene]];
    return gene;
  };
  for (Index j = 1; j < genes; ++j) {
    check_cancelled();
    if ((s.col(j).head(j).cwiseAbs() - half.head(j)).maxCoeff() <= half[j]) continue;
    for (Index i = 0; i < j; ++i) {
      if (std::abs(s(i, j)) - half[i] > half[j]) leader[find(i)] = find(j);
    }
  }
  std::vector<Indices> members(genes);
  for (Index gene = 0; gene < genes; ++gene) members[find(gene)].push_back(gene);
  std::vector<Block> blocks;
  for (const Indices& group : members) {
    if (length(group) < 2) continue;
    Indices shuffled = Random(0, {}).permutation(length(group));
    VectorF own(length(group));
    for (Index k = 0; k < own.size(); ++k) {
      shuffled[k] = group[shuffled[k]];
      own[k] = half[shuffled[k]];
    }
    blocks.push_back({s, std::move(shuffled), std::move(own), interim});
  }
  return blocks;
}

// Penalties only ever shrink from one fit to the next, except that reweighting may raise a few; an
// edge that then lies between blocks is left out.
std::vector<SparseSymmetric> split_start(const SparseSymmetric& start,
                                         const std::vector<Block>& blocks) {
  Indices block_of(start.size(), -1), local(start.size());
  std::vector<SparseSymmetric> parts;
  for (const Block& block : blocks) {
    VectorD diagonal(block.size());
    for (Index k = 0; k < block.size(); ++k) {
      block_of[block.genes[k]] = length(parts);
      local[block.genes[k]] = k;
      diagonal[k] = start.diagonal[block.genes[k]];
    }
    parts.push_back({std::move(diagonal), {}});
  }
  for (const auto& [from, to, value] : start.edges) {
    if (block_of[from] < 0 || block_of[from] != block_of[to]) continue;
    parts[block_of[from]].edges.push_back({local[from], local[to], value});
  }
  return parts;
}

BlockFit solve_block(const Block& block, const SparseSymmetric& start) {
  if (pattern_is_cheaper(start)) return solve_on_pattern(block, start);
  BlockFit fit = solve_by_columns(block, start);
  // The columns are in single precision, which nearly collinear genes can defeat.
  if (fit.residual <= network_tolerance || block.size() > large_block) return fit;
  BlockFit second = solve_on_pattern(block, fit.precision);
  return second.residual < fit.residual ? second : fit;
}

// The penalty on a pair is rho times the mean of its genes' weights.
Network solve(const MatrixF& s, double rho, const VectorD& weights, const SparseSymmetric& start,
              bool interim = false) {
  const std::vector<Block> blocks = split_blocks(s, (weights * (rho / 2)).cast<float>(), interim);
  const std::vector<SparseSymmetric> starts = split_start(start, blocks);
  std::vector<BlockFit> fits(blocks.size());
  // Small blocks share the threads, and a large one has them all.
  constexpr Index large = 256;
  parallel_for(length(blocks), [&](Index b) {
    if (blocks[b].size() < large) fits[b] = solve_block(blocks[b], starts[b]);
  });
  Network network = {{VectorD::Ones(s.cols()), {}}, rho};
  for (Index b = 0; b < length(blocks); ++b) {
    if (blocks[b].size() >= large) fits[b] = solve_block(blocks[b], starts[b]);
    const Indices& genes = blocks[b].genes;
    for (Index k = 0; k < length(genes); ++k) {
      network.precision.diagonal[genes[k]] = fits[b].precision.diagonal[k];
    }
    for (const auto& [from, to, value] : fits[b].precision.edges) {
      network.precision.edges.push_back({genes[from], genes[to], value});
      network.log_likelihood -= 2 * value * s(genes[from], genes[to]);
    }
    network.log_likelihood += fits[b].log_determinant;
    network.residual = std::max(network.residual, fits[b].residual);
    network.certified = network.certified && fits[b].certified;
  }
  network.log_likelihood -= network.precision.diagonal.sum();
  return network;
}

// From just under the largest correlation, where the first edge appears.
std::vector<double> default_rhos(const MatrixF& s) {
  float largest = 0.05F;
  for (Index j = 1; j < s.cols(); ++j)
    largest = std::max(largest, s.col(j).head(j).cwiseAbs().maxCoeff());
  std::vector<double> rhos = {0.9 * std::min(largest, 1.0F)};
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
  Network network = {{VectorD::Ones(s.cols()), {}}};
  Index best = 0;
  for (Index step = 0; step < length(rhos); ++step) {
    network = solve(s, rhos[step], VectorD::Ones(s.cols()), network.precision);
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

// One plus the sum of each gene's absolute entries off the diagonal.
VectorD strengths(const SparseSymmetric& precision) {
  VectorD total = VectorD::Ones(precision.size());
  for (const auto& [from, to, value] : precision.edges) {
    total[from] += std::abs(value);
    total[to] += std::abs(value);
  }
  return total;
}

// With duplicated genes, or more genes than samples, a log penalty lets the precision grow without
// end. So past this strength, where a gene's penalty has fallen to the tolerance, it is linear.
double bend(const Network& network) { return std::max(network.rho / promised_residual, 1.0); }

double log_penalised(const Network& network) {
  const Eigen::ArrayXd all = strengths(network.precision), curved = all.min(bend(network));
  return network.log_likelihood - network.rho * (curved.log() + all / curved - 1).sum();
}

// Minorise-maximise on the log penalty (Liu and Ihler 2011).
void reweight(const MatrixF& s, Index steps, Progress& progress, NetworkFit& fit) {
  Network& network = fit.reweighted = fit.plain;
  fit.objectives = {log_penalised(network)};
  VectorD weights;
  for (Index step = 0; step < steps; ++step) {
    VectorD next_weights = strengths(network.precision).cwiseMin(bend(network)).cwiseInverse();
    Network next = solve(s, network.rho, next_weights, network.precision, step + 1 < steps);
    fit.cut_short = network.converged() && !next.converged();
    // A step that gains nothing shows that the last was already the fixed point.
    if (fit.cut_short || !(log_penalised(next) > fit.objectives.back())) break;
    network = std::move(next);
    weights = std::move(next_weights);
    fit.objectives.push_back(log_penalised(network));
    progress.advance();
  }
  if (network.certified) return;
  network = solve(s, network.rho, weights, network.precision);
  fit.objectives.back() = log_penalised(network);
}

}  // namespace

NetworkFit fit_network(const Columns& x, const NetworkOptions& options) {
  const Index path_length = options.rhos.empty() ? 10 : length(options.rhos);
  Progress progress(static_cast<double>(path_length + options.reweightings));
  NetworkFit fit;
  const Reservation memory(4 * x.count * x.count);
  const MatrixF s = correlations(x, fit.moments);
  walk_path(s, static_cast<double>(x.rows), options, progress, fit);

  reweight(s, options.reweightings, progress, fit);
  return fit;
}

}  // namespace omicsplan
