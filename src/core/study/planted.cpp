#include "core/study/planted.h"

#include <boost/random/binomial_distribution.hpp>
#include <cmath>

#include "core/parallel.h"

namespace omicsplan {
namespace {

double thin(double count, double chance, Random& random) {
  if (count == 0 || chance >= 1) return count;
  return static_cast<double>(
      boost::random::binomial_distribution<Index, double>(std::llround(count), chance)(random));
}

void add_cell(const Planting& planting, Index cell, Random& random, CountBlock& block) {
  const Index genes = planting.pilot.rows;
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(genes), gained = counts;
  Eigen::ArrayXd kept = Eigen::ArrayXd::Constant(genes, planting.depth);
  planting.pilot.for_entries(planting.sources[cell], 0, genes,
                             [&](Index gene, double count) { counts[gene] = std::round(count); });
  planting.guides.for_entries(cell, 0, planting.guides.rows, [&](Index guide, double) {
    const auto folds = planting.folds.col(guide).array();
    kept *= folds.max(1e-6).min(1.0);
    gained += (folds - 1).max(0.0);
  });
  gained *= planting.depth * counts.sum() * planting.shares.array();
  const size_t before = block.genes.size();
  for (int gene = 0; gene < genes; ++gene) {
    double count = thin(counts[gene], kept[gene], random);
    count += random.poisson(gained[gene]);
    if (count == 0) continue;
    block.genes.push_back(gene);
    block.values.push_back(static_cast<float>(count));
  }
  block.lengths.push_back(static_cast<int>(block.genes.size() - before));
}

}  // namespace

std::vector<CountBlock> plant_counts(const Planting& planting, Seed seed) {
  constexpr Index block = 256;
  std::vector<CountBlock> blocks(divide_up(length(planting.sources), block));
  parallel_ranges(length(planting.sources), block, [&](Index first, Index count) {
    Random random(seed, {first});
    for (Index cell = first; cell < first + count; ++cell)
      add_cell(planting, cell, random, blocks[first / block]);
  });
  return blocks;
}

}  // namespace omicsplan
