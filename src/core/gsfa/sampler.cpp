#include "core/gsfa/sampler.h"

#include <cmath>
#include <utility>

#include "core/gsfa/conjugate.h"
#include "core/gsfa/genes.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

enum Stream : Index { factor_stream, absent_stream, gene_stream, prior_stream, direct_stream };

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

}  // namespace

Sampler::Sampler(const ScreenData& data, const Priors& priors,
                 const std::optional<Nuisance>& nuisance, ChainState start, Seed seed)
    : data_(data),
      priors_(priors),
      state_(std::move(start)),
      seed_(seed),
      map_(0, state_.factors()) {
  if (!nuisance) return;
  direct_.emplace(data, priors, *nuisance);
  if (state_.offsets.size() == 0) direct_->start(state_);
}

// Streams are keyed by the iteration, so a continued chain equals one that never stopped.
void Sampler::iterate(bool kept) {
  const Seed seed = derive_seed(seed_, {state_.iterations++});
  Random random(seed, {prior_stream});
  if (direct_) {
    direct_->draw(state_, random);
    if (kept) {
      Random own(seed, {direct_stream});
      direct_->divide_offsets(state_, own);
    }
    if (data_.root.size() == 0) return;
    draw_factors(seed);
    add_product(products_.bottomRows(data_.genes()), state_.offsets,
                products_.topRows(data_.terms()), -1);
  } else {
    draw_factors(seed);
    draw_guide_effects(random);
  }
  const GeneConditional genes(data_, priors_, factor_gram_, products_,
                              direct_ ? direct_->sums_of_squares(state_) : data_.sums_of_squares);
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
  if (direct_) {
    pull.topRows(data_.terms()) += state_.drift.cast<float>();
    add_product(pull.topRows(data_.terms()), state_.offsets.transpose(),
                pull.bottomRows(data_.genes()), -1);
  }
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

void Sampler::draw_guide_effects(Random& random) {
  MatrixD& beta = state_.beta;
  for (Index m = 0; m < beta.rows(); ++m) {
    for (Index k = 0; k < beta.cols(); ++k) {
      double pull = products_(m, k);
      for (const Index other : data_.overlaps[m].which) {
        pull -= data_.design_gram(other, m) * beta(other, k);
      }
      beta(m, k) = draw_guide_effect(pull, data_.design_gram(m, m), m, state_, random);
    }
    draw_guide_prior(priors_, m, state_, random);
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
