// The splits advance in rounds. In a round each solves its next few penalties on a small working
// set, and then one matrix product checks every other gene, for all splits and penalties together.
#include "core/penalized/path.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// With ten folds and the whole data, a round's 44 residuals nearly fill the kernels' widest tile.
constexpr Index batch = 4;
// Genes this near their bound, for each step of the forecast, join the working set too.
constexpr float safety = 0.015F;

using Columns = Eigen::Ref<const MatrixF>;

class SplitPath {
 public:
  SplitPath(const Design& design, const Split& split, double alpha, Curve& curve)
      : design_(design), split_(split), alpha_(alpha), curve_(curve), solver_(design, split) {}

  // With every gene held there is nothing to check.
  void hold_all(MatrixF gram) {
    solver_.hold_all(std::move(gram));
    solver_.compute_gradient();
  }

  void advance_unchecked() {
    for (const Index end = certified + pending(); certified < end; ++certified) {
      solve(certified);
      solver_.predict_held_out(curve_.held_out(split_, certified));
    }
  }

  // How many residuals the next round has. The first has only that of the model without genes.
  Index round_size() const { return reach_.size() == 0 ? 1 : pending(); }

  void advance(Eigen::Ref<MatrixF> residuals, const Columns& last_products) {
    if (reach_.size() == 0) {
      residuals.col(0) = solver_.residual();
      return;
    }
    choose_genes(last_products);
    for (Index k = 0; k < residuals.cols(); ++k) {
      solve(certified + k);
      if (design_.trait.family == Family::gaussian) solver_.predict();
      residuals.col(k) = solver_.residual();
      std::copy_n(solver_.link().data() + split_.held_begin, split_.held_count,
                  curve_.held_out(split_, certified + k));
    }
  }

  // Certifies the solutions up to the first at which a gene outside the working set is too large.
  void check(const Columns& products) {
    checked_from_ = certified;
    reach_ = products.col(0).array().abs() * inverse_bound(certified);
    for (Index k = 1; k < products.cols(); ++k) {
      reach_ = reach_.max(products.col(k).array().abs() * inverse_bound(certified + k));
    }
    reach_ *= split_.inverse_scale.array();
    if (solutions.empty()) return;
    Index passed = products.cols();
    for (Index gene = 0; gene < reach_.size() && passed > 0; ++gene) {
      if (reach_[gene] <= 1 || solver_.holds(gene)) continue;
      for (Index k = 0; k < passed; ++k) {
        const float gradient = products(gene, k) * split_.inverse_scale[gene];
        if (std::abs(gradient) * inverse_bound(certified + k) > 1) passed = k;
      }
    }
    constexpr int most_retries = 30;
    retries_ = passed == 0 ? retries_ + 1 : 0;
    converged = converged && retries_ < most_retries;
    certified += retries_ < most_retries ? passed : 1;
  }

  std::vector<Solution> solutions;
  Index certified = 0;
  bool converged = true;

 private:
  Index pending() const { return std::min(batch, curve_.grid().size() - certified); }
  double lambda(Index position) const { return curve_.grid().lambdas[position]; }
  Penalty penalty(Index position) const { return {design_.trait, alpha_, lambda(position)}; }

  float inverse_bound(Index position) const {
    return static_cast<float>(1 / (penalty(position).l1 + 2 * path_tolerance(penalty(position))));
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
    const float margin = 1 + safety * static_cast<float>(1 + target - known);
    reach_ =
        (reach_ * (1 + safety))
            .max(((1 + trend) * products.col(last) - trend * products.col(earlier)).array().abs() *
                 split_.inverse_scale.array() * (margin * inverse_bound(target)));
    Indices candidates;
    for (Index gene = 0; gene < reach_.size(); ++gene) {
      if (reach_[gene] > 1) candidates.push_back(gene);
    }
    at_ = solutions.empty() ? -1 : std::min(certified, known);
    solver_.start_from(at_ < 0 ? Solution() : solutions[at_], std::move(candidates));
    solver_.set_gradient(&products.coeffRef(0, std::max<Index>(0, at_ - checked_from_)));
  }

  void solve(Index position) {
    // A lasso path is piecewise linear, so its last step predicts the next.
    if (position >= 2 && position == at_ + 1) {
      const double ratio = (lambda(position) - lambda(at_)) / (lambda(at_) - lambda(at_ - 1));
      solver_.extrapolate(solutions[at_ - 1], std::min(ratio, 1.0), penalty(position));
    }
    converged = solver_.solve(penalty(position), path_tolerance(penalty(position))) && converged;
    if (position >= length(solutions)) solutions.resize(position + 1);
    solutions[position] = solver_.solution();
    at_ = position;
  }

  const Design& design_;
  const Split& split_;
  double alpha_;
  Curve& curve_;
  SplitSolver solver_;
  Eigen::ArrayXf reach_;  // each gene's largest gradient in the last round, over its bound
  Index checked_from_ = 0;
  Index at_ = -1;  // the position whose solution the solver holds
  int retries_ = 0;
};

class Rounds {
 public:
  Rounds(const Design& design, const std::vector<Split>& splits, double alpha, Curve& curve)
      : design_(design), paths_(splits.size()), all_held_(whole_grams_pay(design, splits)) {
    std::vector<MatrixF> grams = all_held_ ? whole_grams(design, splits) : std::vector<MatrixF>();
    parallel_for(length(splits), [&](Index s) {
      paths_[s] = std::make_unique<SplitPath>(design, splits[s], alpha, curve);
      if (all_held_) paths_[s]->hold_all(std::move(grams[s]));
    });
    if (all_held_) return;
    residuals_.resize(design.x.rows(), batch * length(splits));
    products_ = large_matrix<float>(design.genes(), residuals_.cols());
    starts_.assign(splits.size() + 1, 0);
  }

  // Returns how many positions all splits have finished.
  Index run_round() {
    if (all_held_) {
      parallel_for(length(paths_), [&](Index s) { paths_[s]->advance_unchecked(); });
    } else {
      run_checked_round();
    }
    Index finished = paths_[0]->certified;
    for (const auto& path : paths_) finished = std::min(finished, path->certified);
    return finished;
  }

  Paths collect() {
    Paths result;
    for (const auto& path : paths_) {
      result.solutions.push_back(std::move(path->solutions));
      result.converged = result.converged && path->converged;
    }
    return result;
  }

 private:
  void run_checked_round() {
    Indices next = {0};
    for (const auto& path : paths_) next.push_back(next.back() + path->round_size());
    parallel_for(length(paths_), [&](Index s) {
      if (next[s + 1] == next[s]) return;
      paths_[s]->advance(residuals_.middleCols(next[s], next[s + 1] - next[s]), products_of(s));
    });
    starts_ = next;
    set_product(products_.leftCols(next.back()), design_.x.transpose(),
                residuals_.leftCols(next.back()));
    parallel_for(length(paths_), [&](Index s) {
      if (next[s + 1] > next[s]) paths_[s]->check(products_of(s));
    });
  }

  Columns products_of(Index s) const {
    return products_.middleCols(starts_[s], starts_[s + 1] - starts_[s]);
  }

  const Design& design_;
  std::vector<std::unique_ptr<SplitPath>> paths_;
  bool all_held_;
  MatrixF residuals_, products_;
  Indices starts_;  // of each split's columns
};

}  // namespace

double path_tolerance(Penalty penalty) { return std::max(2e-3 * penalty.size(), 1e-6); }

Paths solve_paths(const Design& design, const std::vector<Split>& splits, double alpha,
                  Curve& curve) {
  const bool scores = length(splits) > design.trait.folds();
  Progress progress(static_cast<double>(curve.grid().size()));
  Rounds rounds(design, splits, alpha, curve);
  for (Index done = 0; done < curve.grid().size() && !curve.finished();) {
    const Index reached = rounds.run_round();
    progress.advance(reached - done);
    done = reached;
    if (scores) curve.score_through(done);
  }
  return rounds.collect();
}

}  // namespace omicsplan
