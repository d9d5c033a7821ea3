#include "core/study/screen.h"

#include <cmath>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

enum Stream : Index { loading_stream, guide_stream, factor_stream, noise_stream };

MatrixF draw_loadings(const ScreenTruth& truth, Seed seed) {
  if (truth.loadings.cols() > 0) return truth.loadings.cast<float>();
  Random random(seed, {loading_stream});
  MatrixF loadings = random.normal_matrix(truth.noise_sd.size(), truth.effects.cols());
  for (Index i = 0; i < loadings.size(); ++i) {
    loadings(i) *= random.bernoulli(truth.density) ? static_cast<float>(truth.loading_sd) : 0;
  }
  return loadings;
}

// Exclusive guides get their exact share of the cells, as a planned screen would give them.
MatrixF draw_guides(const ScreenTruth& truth, Index cells, Seed seed) {
  Random random(seed, {guide_stream});
  MatrixF guides = MatrixF::Zero(cells, truth.effects.rows());
  if (!truth.exclusive) {
    for (Index i = 0; i < guides.size(); ++i) {
      guides(i) = static_cast<float>(random.bernoulli(truth.guide_rates[i / cells]));
    }
    return guides;
  }
  const Indices order = random.permutation(cells);
  double end = 0;
  for (Index m = 0, next = 0; m < guides.cols(); ++m) {
    end += truth.guide_rates[m] * static_cast<double>(cells);
    for (; next < cells && next < std::llround(end); ++next) guides(order[next], m) = 1;
  }
  return guides;
}

// `expression` has a column for each cell. Libraries vary in size by about a third.
CountBlock draw_counts(const ScreenTruth& truth, const MatrixF& expression, Random& random) {
  CountBlock block;
  for (Index cell = 0; cell < expression.cols(); ++cell) {
    const double depth = std::exp(0.3 * random.normal());
    const Eigen::ArrayXf fold =
        (static_cast<float>(truth.count_scale) * expression.col(cell).array()).exp();
    const size_t before = block.genes.size();
    for (int gene = 0; gene < fold.size(); ++gene) {
      const double count = random.poisson(depth * truth.mean_counts[gene] * fold[gene]);
      if (count == 0) continue;
      block.genes.push_back(gene);
      block.values.push_back(static_cast<float>(count));
    }
    block.lengths.push_back(static_cast<int>(block.genes.size() - before));
  }
  return block;
}

}  // namespace

Screen draw_screen(const ScreenTruth& truth, Index cells, Seed seed) {
  constexpr Index block = 256;
  const Index genes = truth.noise_sd.size();
  const bool counted = truth.mean_counts.size() > 0;
  Screen screen = {draw_guides(truth, cells, seed),
                   Random(seed, {factor_stream}).normal_matrix(cells, truth.effects.cols()),
                   draw_loadings(truth, seed), MatrixF(counted ? 0 : cells, genes),
                   std::vector<CountBlock>(counted ? divide_up(cells, block) : 0)};
  add_product(screen.factors, screen.guides, MatrixF(truth.effects.cast<float>()));
  const VectorF noise_sd = truth.noise_sd.cast<float>();
  Progress progress(static_cast<double>(cells));
  parallel_ranges(cells, block, [&](Index first, Index count) {
    Random random(seed, {noise_stream, first});
    const auto factors = screen.factors.middleRows(first, count);
    if (counted) {
      screen.counts[first / block] =
          draw_counts(truth, product(screen.loadings, factors.transpose()), random);
    } else {
      auto rows = screen.expression.middleRows(first, count);
      rows = random.normal_matrix(count, genes) * noise_sd.asDiagonal();
      add_product(rows, factors, screen.loadings.transpose());
    }
    progress.advance(count);
  });
  return screen;
}

}  // namespace omicsplan
