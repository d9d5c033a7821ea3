#include "core/gsfa/start.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/gsfa/rotation.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/linalg/symmetric_eigen.h"

namespace omicsplan {
namespace {

MatrixF correlation_times(const ScreenData& data, const MatrixF& vectors) {
  return product(data.y().transpose(), product(data.y(), vectors),
                 1 / static_cast<float>(data.cells()));
}

VectorF unexplained(const MatrixF& loadings) {
  return (1 - loadings.rowwise().squaredNorm().array()).max(0.02F);
}

// Zero in place of all but the entries larger in size than the given share of them.
MatrixF drop_smallest(const MatrixF& values, double share) {
  MatrixF sizes = values.cwiseAbs();
  const auto rank = static_cast<Index>(share * static_cast<double>(sizes.size()));
  std::nth_element(sizes.data(), sizes.data() + rank, sizes.data() + sizes.size());
  return (values.array().abs() > sizes(rank)).select(values, 0);
}

// The published start. With Y = U D V', the factors are U D^(1/2) on a common unit scale, and the
// loadings are Y's slopes on them, less the smallest fifth. A term's effect is the mean factor of
// its cells, less the smaller half. Nothing else is fitted to the data.
ChainState svd_start(const ScreenData& data, const Eigenpairs& components) {
  const Index factors = components.values.size();
  const Eigen::ArrayXf singular = components.values.array().sqrt().cast<float>();
  const VectorF lengths = (singular * singular.mean()).sqrt();
  MatrixF loadings = drop_smallest(components.vectors * lengths.asDiagonal(), 0.2);
  MatrixF included = (loadings.array() != 0).cast<float>();
  const MatrixF scores =
      product(data.y(), components.vectors) * lengths.cwiseInverse().asDiagonal();
  const MatrixF effects = data.design_gram.diagonal().cwiseInverse().cast<float>().asDiagonal() *
                          product(data.root.leftCols(data.terms()).transpose(), scores);
  return {drop_smallest(effects, 0.5).cast<double>(),
          VectorD::Constant(data.terms(), 0.2),
          VectorD::Ones(data.terms()),
          std::move(loadings),
          std::move(included),
          VectorD::Constant(factors, 0.2),
          VectorD::Ones(factors),
          VectorD::Constant(factors, 0.25),
          VectorF::Ones(data.genes())};
}

// Maximum likelihood factor analysis. Components treat every gene as equally noisy; this finds the
// leading subspace once each gene is divided by its own noise.
void fit_factor_model(const ScreenData& data, MatrixF& loadings, VectorF& noise) {
  for (int step = 0; step < 8; ++step) {
    const MatrixF basis = noise.cwiseInverse().asDiagonal() * loadings;
    MatrixD root = product(basis.transpose(), loadings).cast<double>();
    root.diagonal() *= 1 + 1e-5;
    if (!factor_cholesky(root)) return;
    invert_lower(root);
    const MatrixF directions = product(basis, MatrixF(root.cast<float>()).transpose());
    const MatrixF images = correlation_times(data, directions);
    const SymmetricEigen ritz(product(directions.transpose(), images));
    const Eigen::ArrayXf values = ritz.values().array().cast<float>().max(1.05F);
    loadings = product(images, ritz.leading_vectors(values.size())) *
               ((values - 1).sqrt() / values).matrix().asDiagonal();
    noise = unexplained(loadings);
  }
}

ChainState start_from(MatrixF loadings, VectorF noise, Index terms) {
  const Index factors = loadings.cols();
  const double typical = 0.5 * std::sqrt(loadings.array().square().mean());
  MatrixF included = (loadings.array().abs() > typical).cast<float>();
  VectorD variance = 2 * loadings.array().square().colwise().mean().cast<double>() + 1e-3;
  return with_new_terms({{},
                         {},
                         {},
                         std::move(loadings),
                         std::move(included),
                         VectorD::Constant(factors, 0.5),
                         std::move(variance),
                         VectorD::Constant(factors, 0.1),
                         std::move(noise)},
                        terms);
}

}  // namespace

Eigenpairs leading_components(const ScreenData& data, Index count) {
  return leading_eigenpairs([&](const MatrixF& block) { return correlation_times(data, block); },
                            data.genes(), std::min(count, data.genes()), 8);
}

MatrixF directions_of(const ChainState& state) {
  const SymmetricEigen eigen(gram(state.loadings));
  const VectorD values = eigen.values();
  const Index count = std::max<Index>((values.array() > 1e-6 * values[0]).count(), 1);
  return product(state.loadings, eigen.leading_vectors(count));
}

ChainState with_new_terms(ChainState state, Index terms) {
  state.beta.setZero(terms, state.factors());
  state.guide_density.setConstant(terms, 0.2);
  state.guide_variance.setOnes(terms);
  return state;
}

std::function<ChainState(Seed)> chain_starts(const ScreenData& data, const Eigenpairs& components,
                                             Start start) {
  if (start == Start::svd) return [state = svd_start(data, components)](Seed) { return state; };
  if (start == Start::random) {
    return [&data, factors = components.values.size()](Seed seed) {
      return start_from(0.3F * Random(seed, {-1}).normal_matrix(data.genes(), factors),
                        VectorF::Ones(data.genes()), data.terms());
    };
  }
  MatrixF loadings = components.vectors * components.values.cwiseSqrt().cast<float>().asDiagonal();
  VectorF noise = unexplained(loadings);
  fit_factor_model(data, loadings, noise);
  return [&data, loadings, noise](Seed seed) {
    Random random(seed, {-1});
    const VectorF noise_sd = noise.cwiseSqrt();
    const MatrixF rotated =
        rotate_to_sparsity(noise_sd.cwiseInverse().asDiagonal() * loadings, data.cells(), random);
    return start_from(noise_sd.asDiagonal() * rotated, noise, data.terms());
  };
}

}  // namespace omicsplan
