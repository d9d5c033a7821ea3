#include "core/gsfa/posterior.h"

#include <algorithm>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

Posterior::Posterior(const ScreenData& data, Index factors, std::vector<Contrast> contrasts,
                     Index keep, bool store_draws)
    : guide_effects(MatrixD::Zero(length(contrasts), factors)),
      guide_included(guide_effects),
      loadings(MatrixF::Zero(data.genes(), factors)),
      included(loadings),
      factor_map(MatrixF::Zero(data.root.cols(), factors)),
      noise_variance(VectorF::Zero(data.genes())),
      draws(data.genes() * length(contrasts), store_draws ? keep : 0),
      contrasts_(std::move(contrasts)),
      keep_(keep),
      batch_sums_(MatrixF::Zero(data.genes(), length(contrasts_))),
      batch_squares_(batch_sums_) {
  const MatrixD zeros = batch_sums_.cast<double>();
  totals = {batch_sums_, batch_sums_, {zeros, zeros}, {zeros, zeros}, zeros};
}

void Posterior::add(const Sampler& sampler) {
  const ChainState& state = sampler.state();
  const MatrixF active = state.loadings.cwiseProduct(state.included);
  loadings += active;
  included += state.included;
  factor_map += sampler.factor_map();
  noise_variance += state.noise_variance;

  parallel_ranges(length(contrasts_), 1 + 16384 / active.rows(), [&](Index first, Index count) {
    Combination<float> acting;
    Eigen::ArrayXf total(active.rows());
    for (Index c = first; c < first + count; ++c) {
      const auto [term, control] = contrasts_[c];
      acting.clear();
      for (Index k = 0; k < state.factors(); ++k) {
        const double effect = state.beta(term, k) - (control < 0 ? 0 : state.beta(control, k));
        if (effect == 0) continue;
        acting.add(k, static_cast<float>(effect));
        guide_effects(c, k) += effect;
        guide_included(c, k) += 1;
      }
      acting.apply(active.data(), active.rows(), total.setZero().data(), active.rows());
      batch_sums_.col(c).array() += total;
      batch_squares_.col(c).array() += total.square();
      totals.positive.col(c).array() += (total > 0).cast<float>();
      totals.negative.col(c).array() += (total < 0).cast<float>();
      if (draws.cols() > 0) draws.col(added_).segment(c * total.size(), total.size()) = total;
    }
  });

  const Index batches = std::min<Index>(20, keep_ / 2 * 2);
  if (++added_ == (totals.batches + 1) * keep_ / batches) {
    close_batch(2 * totals.batches < batches ? 0 : 1);
  }
}

void Posterior::close_batch(Index half) {
  const Index size = added_ - batch_start_;
  totals.sums.at(half) += batch_sums_.cast<double>();
  totals.squares.at(half) += batch_squares_.cast<double>();
  totals.batch_squares += batch_sums_.cast<double>().cwiseAbs2() / static_cast<double>(size);
  totals.draws.at(half) += size;
  ++totals.batches;
  batch_start_ = added_;
  batch_sums_.setZero();
  batch_squares_.setZero();
}

}  // namespace omicsplan
