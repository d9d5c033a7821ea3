#include "core/gsfa/genes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/products.h"

namespace omicsplan {
namespace {

// Draws indicators whose odds against are `odds`, and lists the ones that are set.
Indices draw_indicators(const Eigen::ArrayXf& odds, float* included, Random& random) {
  Indices set(odds.size());
  Index count = 0;
  for (Index j = 0; j < odds.size(); ++j) {
    const bool in = random.uniform() * (1.0 + odds[j]) < 1;
    included[j] = static_cast<float>(in);
    set[count] = j;
    count += static_cast<Index>(in);
  }
  set.resize(count);
  return set;
}

void draw_mixture_indicators(Index first, Index count, ChainState& state, Random& random) {
  for (Index k = 0; k < state.factors(); ++k) {
    const double density = state.loading_density[k];
    const double ratio = state.spike_ratio[k];
    const auto base = static_cast<float>((1 - density) / density / std::sqrt(ratio));
    const auto rate = static_cast<float>((1 - 1 / ratio) / (2 * state.loading_variance[k]));
    const auto squares = state.loadings.col(k).segment(first, count).array().square();
    draw_indicators(base * (rate * squares).min(50.0F).exp(), &state.included(first, k), random);
  }
}

}  // namespace

GeneConditional::GeneConditional(const ScreenData& data, const Priors& priors,
                                 const MatrixD& factor_gram, const MatrixF& products,
                                 VectorF sums_of_squares)
    : data_(data),
      priors_(priors),
      factor_gram_(factor_gram.cast<float>()),
      products_(products.bottomRows(data.genes())),
      sums_of_squares_(std::move(sums_of_squares)) {}

void GeneConditional::draw(Index first, Index count, ChainState& state, Random& random) const {
  if (priors_.mixture) {
    draw_mixture_loadings(first, count, state, random);
    draw_mixture_indicators(first, count, state, random);
  } else {
    draw_spike_slab(first, count, state, random);
  }
  draw_noise(first, count, state, random);
}

// Each indicator is drawn with its loading integrated out.
void GeneConditional::draw_spike_slab(Index first, Index count, ChainState& state,
                                      Random& random) const {
  const Eigen::ArrayXf precision = state.noise_variance.segment(first, count).array().inverse();
  Eigen::ArrayXf pull(count), variance(count), odds(count), normals(count);
  Combination<float> others;
  for (Index k = 0; k < state.factors(); ++k) {
    others.clear();
    for (Index l = 0; l < state.factors(); ++l) {
      if (l != k) others.add(l, -factor_gram_(l, k));
    }
    pull = products_.col(k).segment(first, count);
    others.apply(&state.loadings(first, 0), state.loadings.rows(), pull.data(), count);
    pull *= precision;

    const auto slab = static_cast<float>(state.loading_variance[k]);
    const auto against = static_cast<float>(1 / state.loading_density[k] - 1);
    variance = (factor_gram_(k, k) * precision + 1 / slab).inverse();
    odds =
        against * (slab / variance).sqrt() * (-0.5F * pull.square() * variance).max(-60.0F).exp();
    const Indices set = draw_indicators(odds, &state.included(first, k), random);

    random.fill_normal(normals.data(), length(set));
    float* loadings = state.loadings.col(k).segment(first, count).setZero().data();
    for (Index i = 0; i < length(set); ++i) {
      const Index j = set[i];
      loadings[j] = pull[j] * variance[j] + std::sqrt(variance[j]) * normals[i];
    }
  }
}

// A gene's loadings are jointly normal with precision L L' = Z'Z / psi + their prior precisions.
// Each number below is a pack of genes, so that one Cholesky factorisation serves them all.
void GeneConditional::draw_mixture_loadings(Index first, Index count, ChainState& state,
                                            Random& random) const {
  constexpr Index width = 16;
  using Pack = Eigen::Array<float, width, 1>;
  const Index factors = state.factors();
  Eigen::Array<float, width, Eigen::Dynamic> lower(width, factors * factors), draw(width, factors);
  const auto at = [&](Index row, Index column) { return lower.col(row * factors + column); };
  for (Index top = first; top < first + count; top += width) {
    const Index genes = std::min(width, first + count - top);
    const auto pack = [&](const float* values) {
      Pack packed = Pack::Ones();
      std::copy_n(values + top, genes, packed.data());
      return packed;
    };
    const Pack precision = pack(state.noise_variance.data()).inverse();
    for (Index i = 0; i < factors; ++i) {
      for (Index j = 0; j <= i; ++j) {
        Pack entry = factor_gram_(i, j) * precision;
        for (Index k = 0; k < j; ++k) entry -= at(i, k) * at(j, k);
        if (j < i) {
          at(i, j) = entry * at(j, j);
          continue;
        }
        const auto ratio = static_cast<float>(state.spike_ratio[i]);
        const Pack prior = static_cast<float>(state.loading_variance[i]) *
                           (ratio + (1 - ratio) * pack(state.included.col(i).data()));
        // The diagonal is kept inverted.
        at(i, i) = (entry.max(0.0F) + prior.inverse()).sqrt().inverse();
      }
      Pack rest = pack(products_.col(i).data()) * precision;
      for (Index k = 0; k < i; ++k) rest -= at(i, k) * draw.col(k);
      draw.col(i) = rest * at(i, i);
    }
    draw += random.normal_matrix(width, factors).array();
    for (Index i = factors - 1; i >= 0; --i) {
      for (Index k = i + 1; k < factors; ++k) draw.col(i) -= at(k, i) * draw.col(k);
      draw.col(i) *= at(i, i);
    }
    state.loadings.middleRows(top, genes) = draw.topRows(genes);
  }
}

// The residual sum of squares is y'y - 2 w'Z'y + w'Z'Z w.
void GeneConditional::draw_noise(Index first, Index count, ChainState& state,
                                 Random& random) const {
  const auto loadings = state.loadings.middleRows(first, count);
  const MatrixF fitted = product(loadings, factor_gram_);
  VectorF squares = sums_of_squares_.segment(first, count);
  for (Index k = 0; k < state.factors(); ++k) {
    squares +=
        loadings.col(k).cwiseProduct(fitted.col(k) - 2 * products_.col(k).segment(first, count));
  }
  const double shape = priors_.noise_variance[0] + static_cast<double>(data_.cells()) / 2;
  for (Index j = 0; j < count; ++j) {
    const double scale = priors_.noise_variance[1] + std::max(squares[j], 0.0F) / 2;
    state.noise_variance[first + j] = static_cast<float>(random.inverse_gamma(shape, scale));
  }
}

}  // namespace omicsplan
