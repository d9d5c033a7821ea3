// Varimax finds sparse loadings through their heavy tails, which dense loadings hardly have. So it
// is followed by a search for the zeros themselves, under a spike that narrows step by step.
#include "core/gsfa/rotation.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"

namespace omicsplan {
namespace {

using Column = Eigen::ArrayXf;
constexpr float quarter_turn = 1.57079632679F;

void rotate_pair(MatrixF& loadings, Index a, Index b, float angle) {
  const VectorF first = loadings.col(a);
  loadings.col(a) = std::cos(angle) * first + std::sin(angle) * loadings.col(b);
  loadings.col(b) = std::cos(angle) * loadings.col(b) - std::sin(angle) * first;
}

// Sweeps over all pairs of columns until no pair turns by more than `settled`.
template <class BestAngle>
void sweep_pairs(MatrixF& loadings, int most_sweeps, float settled, BestAngle best_angle) {
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    float largest = 0;
    for (Index a = 0; a < loadings.cols(); ++a) {
      check_cancelled();
      for (Index b = a + 1; b < loadings.cols(); ++b) {
        const float angle = best_angle(loadings.col(a).array(), loadings.col(b).array());
        rotate_pair(loadings, a, b, angle);
        largest = std::max(largest, std::abs(angle));
      }
    }
    if (largest <= settled) return;
  }
}

// Kaiser's (1958) closed form.
float varimax_angle(const Column& x, const Column& y) {
  Column u = x.square() - y.square(), v = 2 * x * y;
  u -= u.mean();
  v -= v.mean();
  return std::atan2(2 * (u * v).sum(), (u.square() - v.square()).sum()) / 4;
}

// A bump at zero, of unit width: near the log likelihood of a spike and slab, and far cheaper.
template <class Values>
auto bump(const Values& scaled) {
  return (1 - scaled.square()).max(0.0F).square();
}

// The best of a grid of angles, refined by a parabola through its neighbours.
float sparsest_angle(const Column& x, const Column& y, int grid) {
  const float step = quarter_turn / static_cast<float>(grid);
  Column scores(grid);
  for (int i = 0; i < grid; ++i) {
    const float cosine = std::cos(step * static_cast<float>(i));
    const float sine = std::sin(step * static_cast<float>(i));
    scores[i] = (bump(cosine * x + sine * y) + bump(cosine * y - sine * x)).sum();
  }
  int best = 0;
  scores.maxCoeff(&best);
  const float before = scores[(best + grid - 1) % grid], after = scores[(best + 1) % grid];
  const float bend = before + after - 2 * scores[best];
  const float offset = bend < 0 ? (before - after) / (2 * bend) : 0;
  return step * (static_cast<float>(2 * best > grid ? best - grid : best) + offset);
}

}  // namespace

MatrixF rotate_to_sparsity(MatrixF loadings, Index cells, Random& random) {
  // Each chain sets out from its own rotation, so that chains which agree mean something.
  sweep_pairs(loadings, 1, 0, [&](const Column&, const Column&) {
    return 4 * quarter_turn * static_cast<float>(random.uniform());
  });
  sweep_pairs(loadings, 30, 0.01F, varimax_angle);

  const float typical = std::sqrt(loadings.array().square().mean());
  // A zero is blurred by the gene's noise, and by the chance correlations among the factors.
  const float blur = std::sqrt((1 + static_cast<float>(loadings.cols()) * typical * typical) /
                               static_cast<float>(cells));
  const float narrowest = std::clamp(2.5F * blur / typical, 0.3F, 1.0F);
  for (const float share : {1.0F, std::sqrt(narrowest), narrowest}) {
    const int grid = static_cast<int>(8 / share);
    loadings /= share * typical;
    sweep_pairs(loadings, 6, 0.03F,
                [grid](const Column& x, const Column& y) { return sparsest_angle(x, y, grid); });
    loadings *= share * typical;
  }
  return loadings;
}

}  // namespace omicsplan
