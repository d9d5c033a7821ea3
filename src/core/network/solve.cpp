#include "core/network/solve.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {
namespace {

// Genes that no chain of |S_ij| > r_ij joins have no edge between them (Witten, Friedman and Simon
// 2011; Mazumder and Hastie 2012).
std::vector<Block> split_blocks(const MatrixF& s, const VectorF& half, const Effort& effort) {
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
    blocks.push_back({s, std::move(shuffled), std::move(own), effort});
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
  if (!fit.certified || fit.residual <= network_tolerance || block.size() > large_block) return fit;
  BlockFit second = solve_on_pattern(block, fit.precision);
  return second.residual < fit.residual ? second : fit;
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

}  // namespace

MatrixF correlations(const MatrixF& standardised) {
  MatrixF s = gram(standardised, 1 / static_cast<float>(standardised.rows()));
  s.diagonal().setOnes();
  return s;
}

double largest_correlation(const MatrixF& s) {
  float largest = 0.05F;
  for (Index j = 1; j < s.cols(); ++j)
    largest = std::max(largest, s.col(j).head(j).cwiseAbs().maxCoeff());
  return std::min(largest, 1.0F);
}

Network solve_network(const MatrixF& s, double rho, const VectorD& weights,
                      const SparseSymmetric& start, const Effort& effort) {
  const std::vector<Block> blocks = split_blocks(s, (weights * (rho / 2)).cast<float>(), effort);
  const std::vector<SparseSymmetric> starts = split_start(start, blocks);
  std::vector<BlockFit> fits(blocks.size());
  // Small blocks share the threads, and a large one has them all.
  constexpr Index large = 256;
  parallel_for(length(blocks), [&](Index b) {
    if (blocks[b].size() < large) fits[b] = solve_block(blocks[b], starts[b]);
  });
  Network network = {no_edges(s.cols()), rho};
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
    network.log_determinant += fits[b].log_determinant;
    network.residual = std::max(network.residual, fits[b].residual);
    network.certified = network.certified && fits[b].certified;
  }
  network.log_likelihood += network.log_determinant - network.precision.diagonal.sum();
  return network;
}

double log_penalised(const Network& network) {
  const Eigen::ArrayXd all = strengths(network.precision), curved = all.min(bend(network));
  return network.log_likelihood - network.rho * (curved.log() + all / curved - 1).sum();
}

VectorD hub_weights(const Network& network) {
  return strengths(network.precision).cwiseMin(bend(network)).cwiseInverse();
}

}  // namespace omicsplan
