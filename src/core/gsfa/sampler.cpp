#include "core/gsfa/sampler.h"

#include <cmath>

#include "core/gsfa/genes.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

enum Stream : Index { factor_stream, absent_stream, gene_stream, prior_stream };

// A matrix whose Gram matrix is distributed as that of `rows` rows of standard normals: Bartlett's
// decomposition, cut short if there are fewer rows than columns.
MatrixD wishart_root(Index rows, Index columns, Random& random) {
  MatrixD root = MatrixD::Zero(std::min(rows, columns), columns);
  for (Index i = 0; i < root.rows(); ++i) {
    root(i, i) = std::sqrt(2 * random.gamma(static_cast<double>(rows - i) / 2));
    for (Index j = i + 1; j < columns; ++j) root(i, j) = random.normal();
  }
  return root;
}

double draw_share(const Parameters& prior, double successes, Index trials, Random& random) {
  return random.beta(prior[0] + successes, prior[1] + static_cast<double>(trials) - successes);
}

double draw_variance(const Parameters& prior, double count, double squares, Random& random) {
  return random.inverse_gamma(prior[0] + count / 2, prior[1] + squares / 2);
}

}  // namespace

Sampler::Sampler(const ScreenData& data, const Priors& priors, ChainState start, Seed seed)
    : data_(data), priors_(priors), state_(std::move(start)), seed_(seed), overlaps_(data.terms()) {
  const MatrixD& gram = data.design_gram;
  for (Index m = 0; m < data.terms(); ++m) {
    for (Index other = 0; other < data.terms(); ++other) {
      // Guides that share no cell overlap only by the rounding in the root.
      const double floor = 1e-6 * std::sqrt(gram(m, m) * gram(other, other));
      if (other != m && std::abs(gram(other, m)) > floor)
        overlaps_[m].emplace_back(other, gram(other, m));
    }
  }
}

// Streams are keyed by the iteration, so a continued chain equals one that never stopped.
void Sampler::iterate() {
  const Seed seed = derive_seed(seed_, {state_.iterations++});
  draw_factors(seed);
  Random random(seed, {prior_stream});
  draw_guide_effects(random);
  const GeneConditional genes(data_, priors_, factor_gram_, products_);
  parallel_ranges(data_.genes(), 256, [&](Index first, Index count) {
    Random own(seed, {gene_stream, first});
    genes.draw(first, count, state_, own);
  });
  draw_loading_priors(random);
}

// A row of Z is normal with covariance V = (I + W' W / psi)^-1 and mean (g' beta + y' W / psi) V.
void Sampler::draw_factors(Seed seed) {
  const Index factors = state_.factors();
  MatrixF pull(data_.root.cols(), factors);
  pull << state_.beta.cast<float>(),
      state_.noise_variance.cwiseInverse().asDiagonal() * state_.loadings;
  const MatrixD whitened =
      (state_.noise_variance.cwiseSqrt().cwiseInverse().asDiagonal() * state_.loadings)
          .cast<double>();
  MatrixD root = gram(whitened) + MatrixD::Identity(factors, factors);
  factor_cholesky(root);
  invert_lower(root);
  const MatrixF rounded_root = root.cast<float>();
  map_ = product(product(pull, rounded_root.transpose()), rounded_root);

  MatrixF z(factors, data_.root.rows());
  parallel_ranges(z.cols(), 1024, [&](Index first, Index count) {
    set_product(z.middleCols(first, count), rounded_root.transpose(),
                Random(seed, {factor_stream, first}).normal_matrix(factors, count));
  });
  add_product(z, map_.transpose(), data_.root.transpose());
  products_ = product(data_.root.transpose(), z.transpose());
  factor_gram_ = product(z, z.transpose()).cast<double>();

  // The cells that the root stands in for have rows of zeros, so their factors are pure noise.
  const Index absent = data_.cells() - data_.root.rows();
  if (absent == 0) return;
  Random random(seed, {absent_stream});
  factor_gram_ += gram(product(wishart_root(absent, factors, random), root));
}

// Each indicator is drawn with its effect integrated out.
void Sampler::draw_guide_effects(Random& random) {
  MatrixD& beta = state_.beta;
  for (Index m = 0; m < beta.rows(); ++m) {
    double& density = state_.guide_density[m];
    double& slab = state_.guide_variance[m];
    const double variance = 1 / (data_.design_gram(m, m) + 1 / slab);
    const double odds_against = (1 - density) / density * std::sqrt(slab / variance);
    for (Index k = 0; k < beta.cols(); ++k) {
      double pull = products_(m, k);
      for (const auto& [other, cells] : overlaps_[m]) pull -= cells * beta(other, k);
      const bool acts =
          random.bernoulli(1 / (1 + odds_against * std::exp(-pull * pull * variance / 2)));
      beta(m, k) = acts ? pull * variance + std::sqrt(variance) * random.normal() : 0;
    }
    const auto acting = static_cast<double>((beta.row(m).array() != 0).count());
    density = draw_share(priors_.guide_density, acting, beta.cols(), random);
    slab = draw_variance(priors_.guide_variance, acting, beta.row(m).squaredNorm(), random);
  }
}

void Sampler::draw_loading_priors(Random& random) {
  const auto genes = static_cast<double>(data_.genes());
  for (Index k = 0; k < state_.factors(); ++k) {
    const auto included = state_.included.col(k).array();
    const auto squares = state_.loadings.col(k).array().square();
    const double count = included.sum();
    const double slab_squares = (squares * included).sum();
    state_.loading_density[k] = draw_share(priors_.loading_density, count, data_.genes(), random);
    double& slab = state_.loading_variance[k];
    if (!priors_.mixture) {
      slab = draw_variance(priors_.loading_variance, count, slab_squares, random);
      continue;
    }
    const double spike_squares = (squares * (1 - included)).sum();
    double& ratio = state_.spike_ratio[k];
    slab = draw_variance(priors_.loading_variance, genes, slab_squares + spike_squares / ratio,
                         random);
    ratio = draw_variance(priors_.spike_ratio, genes - count, spike_squares / slab, random);
  }
}

}  // namespace omicsplan
