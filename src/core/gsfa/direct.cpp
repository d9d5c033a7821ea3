// Less the other terms, the mean of a term's n cells is
//   W (beta + drift + N(0, I / n)) + D + U + N(0, psi / n).
// Given only which normal of the grid each D comes from, beta is drawn with D and U integrated out,
// so that an effect can pass between a factor and single genes in one step.
#include "core/gsfa/direct.h"

#include <Eigen/Cholesky>
#include <cmath>

#include "core/gsfa/conjugate.h"
#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

DirectConditional::DirectConditional(const ScreenData& data, const Priors& priors,
                                     const Nuisance& nuisance)
    : data_(data),
      priors_(priors),
      nuisance_(nuisance),
      sums_(product(data.y().transpose(), data.root.leftCols(data.terms()))),
      chances_(data.genes(), priors.direct_variances.size()) {}

Eigen::ArrayXf DirectConditional::own_mean(Index term, const MatrixF& totals) const {
  Eigen::ArrayXf sum = sums_.col(term);
  data_.overlaps[term].apply(totals.data(), totals.rows(), sum.data(), sum.size());
  return sum / static_cast<float>(data_.design_gram(term, term));
}

void DirectConditional::start(ChainState& state) const {
  const Index widest = priors_.direct_variances.size() - 1;
  state.drift.setZero(data_.terms(), state.factors());
  state.direct.setZero(data_.genes(), data_.terms());
  state.sizes.setZero(data_.genes(), data_.terms());
  state.offsets = nuisance_.means;
  state.size_weights =
      (priors_.direct_weights / priors_.direct_weights.sum()).replicate(1, data_.terms());
  for (Index term = 0; term < data_.terms(); ++term) {
    if (nuisance_.roles[term] != Role::target) continue;
    const auto cells = static_cast<float>(data_.design_gram(term, term));
    const auto large = sums_.col(term).array().square() > 25 * cells;
    state.sizes.col(term) = large.cast<std::uint8_t>() * static_cast<std::uint8_t>(widest);
  }
}

void DirectConditional::draw(ChainState& state, Random& random) {
  MatrixF totals = state.offsets;
  add_product(totals, state.loadings,
              MatrixF((state.beta + state.drift).cast<float>()).transpose());
  for (Index term = 0; term < data_.terms(); ++term) {
    check_cancelled();
    const Eigen::ArrayXf mean = own_mean(term, totals) - nuisance_.means.col(term).array();
    noise_ = state.noise_variance / static_cast<float>(data_.design_gram(term, term));
    slab_ = state.sizes.col(term).unaryExpr(
        [&](std::uint8_t size) { return static_cast<float>(priors_.direct_variances[size]); });
    const VectorF factor_mean = draw_factor_mean(term, mean, state, random);
    const Eigen::ArrayXf rest = mean - (state.loadings * factor_mean).array();
    if (nuisance_.roles[term] == Role::target) draw_sizes(term, rest, state, random);
    draw_gene_effects(term, rest, state, random);
    const VectorF shift = (state.beta.row(term) + state.drift.row(term)).cast<float>();
    totals.col(term) = state.offsets.col(term) + state.loadings * shift;
  }
}

// Draws beta and the drift, and returns the mean factors of the term's cells. With A the precision
// that the genes give that mean, and r its variance about beta, beta's is (I + r A)^-1 A.
VectorF DirectConditional::draw_factor_mean(Index term, const Eigen::ArrayXf& mean,
                                            ChainState& state, Random& random) {
  const Index factors = state.factors();
  const Eigen::ArrayXf root = (noise_ + slab_ + nuisance_.variances.col(term).array()).rsqrt();
  weighted_.resize(mean.size(), factors + 1);
  weighted_.leftCols(factors) = root.matrix().asDiagonal() * state.loadings;
  weighted_.col(factors) = root * mean;
  const MatrixD moments = product(weighted_.transpose(), weighted_).cast<double>();
  const auto precision = moments.topLeftCorner(factors, factors);

  const double drift_variance = nuisance_.drift_variances[term];
  const double spread = drift_variance + 1 / data_.design_gram(term, term);
  const Eigen::LLT<MatrixD> shrink(MatrixD::Identity(factors, factors) + spread * precision);
  const MatrixD marginal = shrink.solve(moments.topRows(factors));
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
void DirectConditional::draw_sizes(Index term, const Eigen::ArrayXf& rest, ChainState& state,
                                   Random& random) {
  const VectorD& grid = priors_.direct_variances;
  const Eigen::ArrayXf base = noise_ + nuisance_.variances.col(term).array();
  const Eigen::ArrayXf half_squares = rest.square() / 2;
  // Against the widest normal no exponent is positive, so none overflows.
  const Eigen::ArrayXf widest = half_squares / (base + static_cast<float>(grid.maxCoeff()));
  for (Index size = 0; size < grid.size(); ++size) {
    const Eigen::ArrayXf root = (base + static_cast<float>(grid[size])).rsqrt();
    const auto weight = static_cast<float>(std::max(state.size_weights(size, term), 1e-20));
    chances_.col(size) = weight * root * (widest - half_squares * root.square()).max(-80.0F).exp();
    if (size > 0) chances_.col(size) += chances_.col(size - 1);
  }
  VectorD counts = priors_.direct_weights;
  for (Index gene = 0; gene < rest.size(); ++gene) {
    const double mark = random.uniform() * chances_(gene, grid.size() - 1);
    Index size = 0;
    while (size + 1 < grid.size() && mark >= chances_(gene, size)) ++size;
    state.sizes(gene, term) = static_cast<std::uint8_t>(size);
    slab_[gene] = static_cast<float>(grid[size]);
    ++counts[size];
  }
  for (Index size = 0; size < grid.size(); ++size) counts[size] = random.gamma(counts[size]);
  state.size_weights.col(term) = counts / counts.sum();
}

// First D + U, and then how it divides.
void DirectConditional::draw_gene_effects(Index term, const Eigen::ArrayXf& rest, ChainState& state,
                                          Random& random) const {
  const Eigen::ArrayXf prior = slab_ + nuisance_.variances.col(term).array();
  const Eigen::ArrayXf kept = prior / (prior + noise_);
  const Eigen::ArrayXf both =
      kept * rest + (kept * noise_).sqrt() * random.normal_matrix(rest.size(), 1).array();
  state.offsets.col(term) = nuisance_.means.col(term) + both.matrix();
  state.direct.col(term).setZero();
  for (Index gene = 0; gene < rest.size(); ++gene) {
    if (slab_[gene] == 0) continue;
    const float share = slab_[gene] / prior[gene];
    state.direct(gene, term) = share * both[gene] + std::sqrt(slab_[gene] * (1 - share)) *
                                                        static_cast<float>(random.normal());
  }
}

// With c a gene's offsets, |y - G c|^2 = y'y - c'G'y - c'(G'y - G'G c).
VectorF DirectConditional::sums_of_squares(const ChainState& state) const {
  VectorF squares = data_.sums_of_squares;
  for (Index term = 0; term < data_.terms(); ++term) {
    const auto offsets = state.offsets.col(term).array();
    const auto cells = static_cast<float>(data_.design_gram(term, term));
    squares.array() -=
        offsets * (sums_.col(term).array() + cells * (own_mean(term, state.offsets) - offsets));
  }
  return squares;
}

}  // namespace omicsplan
