#include "core/gsfa/posterior.h"

#include <algorithm>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

Posterior::Posterior(const ScreenData& data, Index factor_count, std::vector<Contrast> contrasts,
                     Index keep, Index most_batches, bool store_draws,
                     const std::optional<Nuisance>& nuisance)
    : totals(data.genes(), length(contrasts)),
      contrasts_(std::move(contrasts)),
      shifts_(nuisance ? &nuisance->means : nullptr),
      keep_(keep),
      batches_(std::min(most_batches, keep / 2 * 2)),
      batch_sums_(totals.direct),
      batch_squares_(totals.direct),
      half_sums_(totals.sums) {
  factors.guide_included = factors.guide_effects.setZero(length(contrasts_), factor_count);
  factors.included = factors.loadings.setZero(data.genes(), factor_count);
  factors.factor_map.setZero(data.root.cols(), factor_count);
  factors.noise_variance.setZero(data.genes());
  factors.draws.resize(totals.sums.size(), store_draws ? keep : 0);
}

void Posterior::add(const Sampler& sampler) {
  const ChainState& state = sampler.state();
  const MatrixF active = state.loadings.cwiseProduct(state.included);
  factors.loadings += active;
  factors.included += state.included;
  factors.factor_map += sampler.factor_map();
  factors.noise_variance += state.noise_variance;
  parallel_ranges(length(contrasts_), 1 + 16384 / active.rows(), [&](Index first, Index count) {
    for (Index c = first; c < first + count; ++c) add_contrast(c, state, active);
  });
  if (++added_ == (totals.batches + 1) * keep_ / batches_) close_batch();
}

void Posterior::add_contrast(Index c, const ChainState& state, const MatrixF& active) {
  const auto [term, control] = contrasts_[c];
  Eigen::RowVectorXd effects = state.beta.row(term);
  if (control >= 0) effects -= state.beta.row(control);
  factors.guide_effects.row(c) += effects;
  factors.guide_included.row(c).array() += (effects.array() != 0).cast<double>();
  Eigen::ArrayXf total = Eigen::ArrayXf::Zero(active.rows()), shift = total;
  add_sparse_product(active, effects.cast<float>(), total.data());
  if (shifts_ != nullptr) {
    shift = shifts_->col(term);
    total += state.direct.col(term).array() + shift;
    totals.direct.col(c) += state.direct.col(term);
  }
  batch_sums_.col(c).array() += total;
  batch_squares_.col(c).array() += total.square();
  // Eigen vectorises these, but not comparisons.
  const auto is_positive = [](const auto& values) { return (values.max(0.0F) * 1e37F).min(1.0F); };
  totals.positive.col(c).array() += is_positive(total - shift.max(0.0F));
  totals.negative.col(c).array() += is_positive(shift.min(0.0F) - total);
  totals.acting.col(c).array() += is_positive((total - shift).abs());
  if (factors.draws.cols() > 0)
    factors.draws.col(added_).segment(c * total.size(), total.size()) = total;
}

void Posterior::close_batch() {
  half_sums_ += batch_sums_.cast<double>();
  totals.squares += batch_squares_.cast<double>();
  totals.batch_squares +=
      batch_sums_.cast<double>().cwiseAbs2() / static_cast<double>(added_ - batch_start_);
  batch_start_ = added_;
  batch_sums_.setZero();
  batch_squares_.setZero();
  if (++totals.batches % (batches_ / 2) != 0) return;
  totals.sums += half_sums_;
  totals.half_squares += half_sums_.cwiseAbs2() / static_cast<double>(added_ - half_start_);
  half_start_ = added_;
  half_sums_.setZero();
}

}  // namespace omicsplan
