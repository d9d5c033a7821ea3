// Less the other terms, the mean of a term's n cells is
//   W (beta + drift + N(0, I / n)) + D + U + N(0, psi / n).
// Given only which normal of the grid each D comes from, beta is drawn with D and U integrated out,
// so that an effect can pass between a factor and single genes in one step.
#include "core/gsfa/direct.h"

#include <algorithm>
#include <cmath>

#include "core/eigen_modules.h"
#include "core/gsfa/conjugate.h"
#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

DirectConditional::DirectConditional(const ScreenData& data, const Priors& priors,
                                     const Nuisance& nuisance)
    : data_(data),
      priors_(priors),
      nuisance_(nuisance),
      grid_(priors.direct_variances.cast<float>()),
      weights_(data.genes(), data.terms()),
      rest_(Eigen::ArrayXf::Ones(padded(data.genes()))),
      variance_(rest_),
      draws_(rest_) {}

Eigen::ArrayXf DirectConditional::own_mean(Index term, const MatrixF& totals) const {
  Eigen::ArrayXf sum = data_.term_sums.col(term);
  data_.overlaps[term].apply(totals.data(), totals.rows(), sum.data(), sum.size());
  sum *= 1 / cells(term);
  return sum;
}

void DirectConditional::start(ChainState& state) const {
  const Index widest = priors_.direct_variances.size() - 1;
  state.drift.setZero(data_.terms(), state.factors());
  state.sizes.setZero(data_.genes(), data_.terms());
  state.offsets = nuisance_.means;
  state.size_weights =
      (priors_.direct_weights / priors_.direct_weights.sum()).replicate(1, data_.terms());
  for (Index term = 0; term < data_.terms(); ++term) {
    if (nuisance_.roles[term] != Role::target) continue;
    const auto large = data_.term_sums.col(term).array().square() > 25 * cells(term);
    state.sizes.col(term) = large.cast<std::uint8_t>() * static_cast<std::uint8_t>(widest);
  }
}

void DirectConditional::draw(ChainState& state, Random& random) {
  find_precisions(state);
  totals_ = state.offsets;
  add_product(totals_, state.loadings,
              MatrixF((state.beta + state.drift).cast<float>()).transpose());
  for (Index term = 0; term < data_.terms(); ++term) {
    check_cancelled();
    const Eigen::ArrayXf mean = own_mean(term, totals_) - nuisance_.means.col(term).array();
    rest_.head(mean.size()) = mean;
    add_sparse_product(state.loadings, -draw_factor_mean(term, mean, state, random), rest_.data());
    if (nuisance_.roles[term] == Role::target) draw_sizes(term, state, random);
    draw_offsets(term, state, random);
    totals_.col(term) = state.offsets.col(term);
    add_sparse_product(state.loadings, (state.beta.row(term) + state.drift.row(term)).cast<float>(),
                       &totals_(0, term));
  }
}

// No term's depends on another's draw, so one product with the pairs of loadings gives them all.
void DirectConditional::find_precisions(const ChainState& state) {
  for (Index term = 0; term < data_.terms(); ++term) {
    auto weights = weights_.col(term).array();
    weights = slabs(term, state);
    weights = (weights + state.noise_variance.array() * (1 / cells(term)) +
               nuisance_.variances.col(term).array())
                  .inverse();
  }
  constexpr Index run = 256;
  const Index factors = state.factors();
  MatrixF pairs(run, factors * (factors + 1) / 2);
  precisions_.setZero(data_.terms(), pairs.cols());
  for (Index first = 0; first < data_.genes(); first += run) {
    const Index count = std::min(run, data_.genes() - first);
    const auto loadings = state.loadings.middleRows(first, count);
    for (Index k = 0, pair = 0; k < factors; ++k) {
      for (Index l = 0; l <= k; ++l)
        pairs.col(pair++).head(count) = loadings.col(k).cwiseProduct(loadings.col(l));
    }
    add_product(precisions_, weights_.middleRows(first, count).transpose(), pairs.topRows(count));
  }
}

// Draws beta and the drift, and returns the mean factors of the term's cells. With A the precision
// that the genes give that mean, and r its variance about beta, beta's is (I + r A)^-1 A.
VectorF DirectConditional::draw_factor_mean(Index term, const Eigen::ArrayXf& mean,
                                            ChainState& state, Random& random) const {
  const Index factors = state.factors();
  const Eigen::ArrayXf weighted = weights_.col(term).array() * mean;
  MatrixD moments(factors, factors + 1);
  for (Index k = 0, pair = 0; k < factors; ++k) {
    for (Index l = 0; l <= k; ++l) moments(k, l) = moments(l, k) = precisions_(term, pair++);
    moments(k, factors) = kernels<float>().dot(&state.loadings(0, k), weighted.data(), mean.size());
  }
  const auto precision = moments.leftCols(factors);

  const double drift_variance = nuisance_.drift_variances[term];
  const double spread = drift_variance + 1 / data_.design_gram(term, term);
  const Eigen::LLT<MatrixD> shrink(MatrixD::Identity(factors, factors) + spread * precision);
  const MatrixD marginal = shrink.solve(moments);
  VectorD pull = marginal.col(factors);
  if (nuisance_.roles[term] == Role::target) {
    pull -= marginal.leftCols(factors) * state.beta.row(term).transpose();
    for (Index k = 0; k < factors; ++k) {
      const double old = state.beta(term, k);
      state.beta(term, k) =
          draw_guide_effect(pull[k] + marginal(k, k) * old, marginal(k, k), term, state, random);
      pull -= marginal.col(k) * (state.beta(term, k) - old);
    }
    draw_guide_prior(priors_, term, state, random);
  }

  const MatrixD normals = random.normal_matrix(factors, 2).cast<double>();
  const VectorD about = spread * pull + std::sqrt(spread) * shrink.matrixU().solve(normals.col(0));
  const double share = drift_variance / spread;
  state.drift.row(term) = share * about + std::sqrt(drift_variance * (1 - share)) * normals.col(1);
  return (state.beta.row(term).transpose() + about).cast<float>();
}

// Which normal of the grid each gene's direct effect comes from, and the guide's weights on them.
void DirectConditional::draw_sizes(Index term, ChainState& state, Random& random) {
  const Index genes = data_.genes();
  variance_.head(genes) = state.noise_variance * (1 / cells(term)) + nuisance_.variances.col(term);
  const VectorF weights = state.size_weights.col(term).cwiseMax(1e-20).cast<float>();
  random.fill_uniform(draws_.data(), genes);
  pick_normals({static_cast<int>(grid_.size()), weights.data(), grid_.data(), genes, rest_.data(),
                variance_.data()},
               draws_.data());
  const auto picked = draws_.head(genes);
  state.sizes.col(term) = picked.cast<std::uint8_t>();
  VectorD counts = priors_.direct_weights;
  auto at_least = static_cast<float>(genes);
  for (Index size = 0; size < counts.size(); ++size) {
    const float above = (picked - static_cast<float>(size)).max(0.0F).min(1.0F).sum();
    counts[size] = random.gamma(counts[size] + at_least - above);
    at_least = above;
  }
  state.size_weights.col(term) = counts / counts.sum();
}

// D + U.
void DirectConditional::draw_offsets(Index term, ChainState& state, Random& random) {
  const Index genes = data_.genes();
  const auto noise = state.noise_variance.array() * (1 / cells(term));
  auto kept = variance_.head(genes);
  kept = slabs(term, state);
  kept += nuisance_.variances.col(term).array();
  kept /= kept + noise;
  random.fill_normal(draws_.data(), genes);
  state.offsets.col(term) = nuisance_.means.col(term).array() + kept * rest_.head(genes) +
                            (kept * noise).sqrt() * draws_.head(genes);
}

void DirectConditional::divide_offsets(ChainState& state, Random& random) const {
  state.direct.setZero(data_.genes(), data_.terms());
  Indices acting(data_.genes());
  VectorF normals(data_.genes());
  for (Index term = 0; term < data_.terms(); ++term) {
    Index count = 0;
    for (Index gene = 0; gene < data_.genes(); ++gene) {
      acting[count] = gene;
      count += static_cast<Index>(state.sizes(gene, term) > 0);
    }
    random.fill_normal(normals.data(), count);
    for (Index k = 0; k < count; ++k) {
      const Index gene = acting[k];
      const float slab = grid_[state.sizes(gene, term)];
      const float share = slab / (slab + nuisance_.variances(gene, term));
      state.direct(gene, term) = share * (state.offsets(gene, term) - nuisance_.means(gene, term)) +
                                 std::sqrt(slab * (1 - share)) * normals[k];
    }
  }
}

// With c a gene's offsets, |y - G c|^2 = y'y - c'G'y - c'(G'y - G'G c).
VectorF DirectConditional::sums_of_squares(const ChainState& state) const {
  VectorF squares = data_.sums_of_squares;
  for (Index term = 0; term < data_.terms(); ++term) {
    const auto offsets = state.offsets.col(term).array();
    squares.array() -= offsets * (data_.term_sums.col(term).array() +
                                  cells(term) * (own_mean(term, state.offsets) - offsets));
  }
  return squares;
}

}  // namespace omicsplan
