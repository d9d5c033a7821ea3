// The splits advance in rounds. In a round each solves its next few penalties on a small working
// set, and then one matrix product checks every other gene, for all splits and penalties together.
//
// Most of the work lies past the least error, where fits are dense and of no use. So once the error
// has clearly risen the path ends, unless a sketch of the rest shows that it may fall again. A few
// folds sketch it first, and the others only if those leave a doubt.
#include "core/penalized/path.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// With ten folds and the whole data, a round's 44 residuals nearly fill the kernels' widest tile.
constexpr Index batch = 4;
// A sketch solves one penalty in this many, and this much more loosely.
constexpr Index stride = 7;
constexpr double slack = 30;
constexpr Index first_sketchers = 3;
// Genes this near their bound, for each step of the forecast, join the working set too.
constexpr float safety = 0.015F;

using Columns = Eigen::Ref<const MatrixF>;

class SplitPath {
 public:
  SplitPath(const Design& design, const Split& split, double alpha, Curve& curve)
      : design_(design),
        split_(split),
        alpha_(alpha),
        curve_(curve),
        solver_(design, split),
        null_(solver_.solution()),
        // Unpenalised genes are always held, so they need no check.
        scale_over_factor_((design.factors.array() > 0)
                               .select(split.inverse_scale.array() / design.factors.array(), 0)
                               .replicate(design.trait.links(), 1)),
        positions_(curve.grid().size()) {
    std::iota(positions_.begin(), positions_.end(), 0);
  }

  // The position in the grid of the first step that is not yet certified.
  Index reached() const {
    return certified < length(positions_) && !waits ? positions_[certified] : curve_.grid().size();
  }

  // From the first step that has not been tried.
  void sketch() {
    sketched_from_ = length(solutions);
    batch_ = 1;
    const Index last = positions_.back();
    const auto is_skipped = [&](Index position) { return (last - position) % stride != 0; };
    positions_.erase(
        std::remove_if(positions_.begin() + sketched_from_, positions_.end(), is_skipped),
        positions_.end());
  }

  // With every gene held there is nothing to check.
  void hold_all(MatrixF gram) {
    solver_.hold_all(std::move(gram));
    solver_.compute_gradient();
  }

  void advance_unchecked() {
    checked_from_ = certified;
    for (const Index end = certified + pending(); certified < end; ++certified) {
      solve(certified);
      solver_.predict_held_out();
      curve_.record(split_, positions_[certified], solver_.link());
    }
  }

  // How many residuals the next round has. The first has only that of the model without genes.
  Index round_size() const { return reach_.size() == 0 ? 1 : pending(); }

  void advance(Eigen::Ref<MatrixF> residuals, const Columns& last_products) {
    if (reach_.size() == 0) {
      residuals.col(0) = stacked_residual();
      return;
    }
    choose_genes(last_products);
    for (Index k = 0; k < residuals.cols(); ++k) {
      solve(certified + k);
      if (design_.trait.family->is_quadratic()) solver_.predict();
      residuals.col(k) = stacked_residual();
      curve_.record(split_, positions_[certified + k], solver_.link());
    }
  }

  // Certifies the solutions up to the first at which a gene outside the working set is too large.
  void check(const Columns& products) {
    checked_from_ = certified;
    reach_ = products.col(0).array().abs() * inverse_bound(certified);
    for (Index k = 1; k < products.cols(); ++k) {
      reach_ = reach_.max(products.col(k).array().abs() * inverse_bound(certified + k));
    }
    reach_ *= scale_over_factor_;
    if (solutions.empty()) return;
    Index passed = products.cols();
    for (Index variable = 0; variable < reach_.size() && passed > 0; ++variable) {
      if (reach_[variable] <= 1 || solver_.holds(variable)) continue;
      for (Index k = 0; k < passed; ++k) {
        const float gradient = products(variable, k) * scale_over_factor_[variable];
        if (std::abs(gradient) * inverse_bound(certified + k) > 1) passed = k;
      }
    }
    constexpr int most_retries = 30;
    retries_ = passed == 0 ? retries_ + 1 : 0;
    if (retries_ >= most_retries) fail_at(certified);
    certified += retries_ < most_retries ? passed : 1;
  }

  // Frees the solutions of a fold that no later step starts from.
  void forget() {
    const Index needed = std::min(certified, checked_from_) - 2;
    for (; split_.held_count > 0 && forgotten_ < needed; ++forgotten_) solutions[forgotten_] = {};
  }

  std::vector<Solution> solutions;
  Index certified = 0;
  bool waits = false;
  MatrixF waiting_products;  // of its last round
  Index first_unconverged = Paths().first_unconverged;

 private:
  void fail_at(Index step) { first_unconverged = std::min(first_unconverged, positions_[step]); }
  Index pending() const { return waits ? 0 : std::min(batch_, length(positions_) - certified); }
  double lambda(Index step) const { return curve_.grid().lambdas[positions_[step]]; }
  Penalty penalty(Index position) const {
    return {design_.trait, split_, alpha_, lambda(position)};
  }

  double tolerance(Index step) const {
    return path_tolerance(split_, penalty(step)) * (step < sketched_from_ ? 1 : slack);
  }
  Eigen::Map<const VectorF> stacked_residual() const {
    return {solver_.residual().data(), solver_.residual().size()};
  }

  float inverse_bound(Index position) const {
    return static_cast<float>(1 /
                              (penalty(position).l1 + 2 * tolerance(position) / largest_factor_));
  }

  // The next working set has the genes that were too large in the last round, and those whose
  // gradient is heading near the bound of the next round's last penalty.
  void choose_genes(const Columns& products) {
    const Index last = products.cols() - 1;
    const Index known = checked_from_ + last;
    const Index target = certified + pending() - 1;
    const Index earlier = std::max<Index>(0, last - 2);
    const double step = lambda(checked_from_ + earlier) - lambda(known);
    const auto trend = static_cast<float>(step > 0 ? (lambda(known) - lambda(target)) / step : 0);
    const float margin =
        1 + safety * static_cast<float>(1 + positions_[target] - positions_[known]);
    reach_ =
        (reach_ * (1 + safety))
            .max(((1 + trend) * products.col(last) - trend * products.col(earlier)).array().abs() *
                 scale_over_factor_ * (margin * inverse_bound(target)));
    Indices candidates;
    for (Index variable = 0; variable < reach_.size(); ++variable) {
      if (reach_[variable] > 1) candidates.push_back(variable);
    }
    at_ = solutions.empty() ? -1 : std::min(certified, known);
    solver_.start_from(at_ < 0 ? null_ : solutions[at_], std::move(candidates));
    solver_.set_gradient(&products.coeffRef(0, std::max<Index>(0, at_ - checked_from_)));
  }

  void solve(Index position) {
    // A lasso path is piecewise linear, so its last step predicts the next.
    if (position >= 2 && position == at_ + 1) {
      const double ratio = (lambda(position) - lambda(at_)) / (lambda(at_) - lambda(at_ - 1));
      solver_.extrapolate(solutions[at_ - 1], std::min(ratio, 1.0), penalty(position));
    }
    if (!solver_.solve(penalty(position), tolerance(position))) fail_at(position);
    if (position >= length(solutions)) solutions.resize(position + 1);
    solutions[position] = solver_.solution();
    at_ = position;
  }

  const Design& design_;
  const Split& split_;
  double alpha_;
  Curve& curve_;
  SplitSolver solver_;
  Solution null_;  // without penalised genes
  Eigen::ArrayXf scale_over_factor_;
  Indices positions_;  // in the grid, of each step
  Index sketched_from_ = std::numeric_limits<Index>::max();
  Index batch_ = batch;
  double largest_factor_ = std::max(design_.factors.maxCoeff(), 1.0F);
  Eigen::ArrayXf reach_;  // each gene's largest gradient in the last round, over its bound
  Index checked_from_ = 0, forgotten_ = 0;
  Index at_ = -1;  // the position whose solution the solver holds
  int retries_ = 0;
};

class Rounds {
 public:
  Rounds(const Design& design, const std::vector<Split>& splits, double alpha, Curve& curve)
      : design_(design),
        splits_(splits),
        paths_(splits.size()),
        all_held_(whole_grams_pay(design, splits)) {
    std::vector<MatrixF> grams = all_held_ ? whole_grams(design, splits) : std::vector<MatrixF>();
    parallel_for(length(splits), [&](Index s) {
      paths_[s] = std::make_unique<SplitPath>(design, splits[s], alpha, curve);
      if (all_held_) paths_[s]->hold_all(std::move(grams[s]));
    });
    if (all_held_) return;
    residuals_.resize(design.x->height() * design.trait.links(), batch * length(splits));
    products_ = large_matrix<float>(design.variables(), residuals_.cols());
    starts_.assign(splits.size() + 1, 0);
  }

  // Returns how many positions all splits have finished.
  Index run_round() {
    if (all_held_) {
      for_splits([&](Index s) { paths_[s]->advance_unchecked(); });
    } else {
      run_checked_round();
    }
    Index finished = paths_[0]->reached();
    for (const auto& path : paths_) finished = std::min(finished, path->reached());
    return finished;
  }

  void forget() {
    for (const auto& path : paths_) path->forget();
  }

  void wait() {
    for (Index s = 0; s < length(paths_); ++s) {
      paths_[s]->waits = true;
      if (!all_held_) paths_[s]->waiting_products = products_of(s);
    }
  }

  void sketch(Index split) {
    paths_[split]->waits = false;
    paths_[split]->sketch();
  }

  Paths collect() {
    Paths result;
    for (const auto& path : paths_) {
      result.solutions.push_back(std::move(path->solutions));
      result.first_unconverged = std::min(result.first_unconverged, path->first_unconverged);
    }
    return result;
  }

 private:
  // All rows take the longest, so they start first.
  void for_splits(const std::function<void(Index)>& task) const {
    parallel_for(length(paths_), [&](Index k) { task(length(paths_) - 1 - k); });
  }

  void run_checked_round() {
    Indices next = {0};
    for (const auto& path : paths_) next.push_back(next.back() + path->round_size());
    for_splits([&](Index s) {
      if (next[s + 1] == next[s]) return;
      const MatrixF waiting = std::exchange(paths_[s]->waiting_products, {});
      paths_[s]->advance(residuals_.middleCols(next[s], next[s + 1] - next[s]),
                         waiting.size() > 0 ? Columns(waiting) : products_of(s));
    });
    starts_ = next;
    // A position's links lie one under another, which is side by side to the product.
    const Index links = design_.trait.links();
    const Eigen::Map<const MatrixF> residuals(residuals_.data(), design_.x->height(),
                                              next.back() * links);
    Eigen::Map<MatrixF> products(products_.data(), design_.genes(), residuals.cols());
    design_.x->products(residuals, products);
    parallel_for(length(paths_), [&](Index s) {
      for (Index k = next[s] * links; k < next[s + 1] * links; ++k) {
        design_.x->impute_products(splits_[s], residuals.col(k).data(), products.col(k).data());
      }
      if (next[s + 1] > next[s]) paths_[s]->check(products_of(s));
    });
  }

  Columns products_of(Index s) const {
    return products_.middleCols(starts_[s], starts_[s + 1] - starts_[s]);
  }

  const Design& design_;
  const std::vector<Split>& splits_;
  std::vector<std::unique_ptr<SplitPath>> paths_;
  bool all_held_;
  MatrixF residuals_, products_;
  Indices starts_;  // of each split's columns
};

// Whether the error may fall again after the first `done` positions.
bool tail_may_win(Rounds& rounds, const Curve& curve, Index done, Index folds) {
  rounds.wait();
  for (Index begin = 0, end = std::min(first_sketchers, folds); begin < folds;
       begin = std::exchange(end, folds)) {
    for (Index fold = begin; fold < end; ++fold) rounds.sketch(fold);
    while (rounds.run_round() < curve.grid().size()) check_cancelled();
    if (!curve.may_fall_after(done - 1, end)) return false;
  }
  return true;
}

}  // namespace

double path_tolerance(const Split& split, Penalty penalty) {
  return std::max((split.held_count > 0 ? 2e-3 : 2e-4) * penalty.size(), 1e-6);
}

Paths solve_paths(const Design& design, const std::vector<Split>& splits, double alpha,
                  Curve& curve, Kept kept) {
  const Index size = curve.grid().size();
  {
    Progress progress(static_cast<double>(size));
    Rounds rounds(design, splits, alpha, curve);
    const bool may_end = !kept.whole_path && curve.grid().is_default && length(splits) > 2;
    Index done = 0;
    while (done < size && !(may_end && done > 0 && curve.has_risen(done - 1))) {
      const Index reached = rounds.run_round();
      if (!kept.folds) rounds.forget();
      progress.advance(reached - std::exchange(done, reached));
    }
    if (done == size || !tail_may_win(rounds, curve, done, design.trait.folds())) {
      curve.end_at(done);
      return rounds.collect();
    }
  }
  return solve_paths(design, splits, alpha, curve, {true, kept.folds});
}

}  // namespace omicsplan
