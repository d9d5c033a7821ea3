#include "core/penalized/curve.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/penalized/split_solver.h"

namespace omicsplan {
namespace {

constexpr Index default_length = 100;
constexpr double skipped = -1e300;

Grid log_spaced(double first, double last) {
  Grid grid = {{}, std::vector<bool>(default_length, true), true};
  for (Index i = 0; i < default_length; ++i) {
    grid.lambdas.push_back(first *
                           std::pow(last / first, static_cast<double>(i) / (default_length - 1)));
  }
  return grid;
}

// From where the fit is all but constant to where the penalty has all but no effect. The
// eigenvalues of the genes' correlation reach at most p, and the nonzero ones average p / n or 1.
Grid ridge_grid(const Design& design) {
  const double unit = static_cast<double>(design.genes()) * design.whole().ridge_unit;
  return log_spaced(100 * unit, 1e-4 * unit / static_cast<double>(design.rows()));
}

// Warm starts need short steps, so wide gaps below `top` are bridged.
Grid bridged(const std::vector<double>& given, double top) {
  constexpr double longest_step = 0.85;
  Grid grid;
  double reached = top;
  for (const double lambda : given) {
    while (reached * longest_step > std::max(lambda, 1e-4 * top)) {
      grid.lambdas.push_back(reached *= longest_step);
      grid.wanted.push_back(false);
    }
    grid.lambdas.push_back(lambda);
    grid.wanted.push_back(true);
    reached = std::min(reached, lambda);
  }
  return grid;
}

// The l1 penalty that zeroes every penalised gene. The margin keeps rounding from letting one in.
// A factor counts as at least `least_factor`.
double largest_gradient(const Design& design, const VectorF& pulls, float least_factor) {
  float largest = 1e-6F;
  for (Index variable = 0; variable < pulls.size(); ++variable) {
    const float factor = design.factors[design.gene_of(variable)];
    if (factor > 0)
      largest = std::max(largest, std::abs(pulls[variable]) / std::max(factor, least_factor));
  }
  return (1 + 1e-6) * largest * design.trait.family->units().penalty;
}

}  // namespace

Grid make_grid(const Design& design, const Split& whole, double alpha,
               const std::vector<double>& given) {
  if (alpha == 0) {
    Grid grid = ridge_grid(design);
    // A quadratic ridge is solved for each penalty apart.
    return given.empty()
               ? grid
               : bridged(given, design.trait.family->is_quadratic() ? 0 : grid.lambdas.front());
  }
  const VectorF pulls = gradients(design, whole, SplitSolver(design, whole).residual());
  const double top = largest_gradient(design, pulls, 0) / alpha;
  if (!given.empty()) return bridged(given, top);
  // One gene with a tiny factor raises the top, and must not end the path before the others enter.
  const double usual_top = largest_gradient(design, pulls, 0.25F) / alpha;
  return log_spaced(top, usual_top * (design.rows() > design.genes() ? 1e-4 : 1e-2));
}

Curve::Curve(const Trait& trait, Grid grid, double alpha)
    : trait_(&trait),
      grid_(std::move(grid)),
      links_(trait.folds() > 0 ? trait.rows() : 0, trait.links() * grid_.size()),
      deviances_(MatrixD::Constant(trait.folds(), grid_.size(), skipped)) {
  for (const double lambda : grid_.lambdas) candidates.push_back({alpha, lambda});
}

void Curve::record(const Split& split, Index position, const Table<float>& link) {
  if (split.held_count == 0) return;
  links_.block(split.held_begin, position * link.cols(), split.held_count, link.cols()) =
      link.middleRows(split.held_begin, split.held_count);
  deviances_(split.fold, position) =
      trait_->family->held_out_deviance(link, split.held_begin, split.held_count);
}

bool Curve::has_risen(Index position) const {
  const VectorD totals = deviances_.leftCols(position + 1).colwise().sum();
  Index least = 0;
  totals.minCoeff(&least);
  const Eigen::ArrayXd rises = deviances_.col(position) - deviances_.col(least);
  const auto folds = static_cast<double>(rises.size());
  const double variance = (rises - rises.mean()).square().sum() / (folds - 1) / folds;
  return position >= least + 4 && totals[position] > totals[position - 2] &&
         rises.mean() > 1.5 * std::sqrt(variance);
}

Eigen::ArrayXd Curve::fold_weights() const {
  Eigen::ArrayXd weights(trait_->folds());
  for (Index fold = 0; fold < weights.size(); ++fold)
    weights[fold] = static_cast<double>(trait_->rows()) - trait_->splits[fold].training_weight;
  return weights;
}

bool Curve::may_fall_after(Index position, Index folds) const {
  const auto total = static_cast<double>(trait_->rows());
  const Eigen::ArrayXd weights = fold_weights().head(folds);
  const VectorD errors = deviances_.leftCols(position + 1).colwise().sum() / total;
  const double risen = errors[position] - errors.minCoeff();
  double peak = risen;
  for (Index next = position + 1; next < grid_.size(); ++next) {
    if ((deviances_.col(next).head(folds).array() == skipped).any()) continue;
    const Eigen::ArrayXd steps =
        (deviances_.col(next) - deviances_.col(position)).head(folds).array() / weights;
    const double step = (steps * weights).sum() / weights.sum();
    // The standard error of a mean of some folds, as an estimate of the mean of all.
    const double doubt =
        std::sqrt((steps - step).square().sum() / static_cast<double>(folds * (folds - 1)) *
                  std::max(1 - weights.sum() / total, 0.0));
    peak = std::max(peak, risen + step);
    if (!(risen + step - 1.5 * doubt > 0.25 * peak)) return true;
  }
  return false;
}

void Curve::end_at(Index size) {
  grid_.lambdas.resize(size);
  grid_.wanted.resize(size);
  candidates.resize(size);
}

void Curve::score() {
  const Index folds = trait_->folds();
  best_ = -1;
  const auto total = static_cast<double>(trait_->rows());
  const Eigen::ArrayXd weights = fold_weights();
  for (Index position = 0; position < grid_.size(); ++position) {
    Candidate& candidate = candidates[position];
    if (folds > 0) {
      const Eigen::ArrayXd means =
          deviances_.col(position).array() / weights * trait_->family->units().deviance;
      candidate.error = (means * weights).sum() / total;
      const double variance = ((means - candidate.error).square() * weights).sum() / total;
      candidate.standard_error = std::sqrt(variance / static_cast<double>(folds - 1));
    }
    // Without folds, the last point stands as the best.
    const bool better = best_ < 0 || folds == 0 || candidate.error < candidates[best_].error;
    if (grid_.wanted[position] && better) best_ = position;
  }
}

Index Curve::simplest() const {
  if (trait_->folds() == 0) return best_;
  const double bound = candidates[best_].error + candidates[best_].standard_error;
  Index position = 0;
  while (position < best_ && !(grid_.wanted[position] && candidates[position].error <= bound))
    ++position;
  return position;
}

MatrixD Curve::best_links() const {
  const Units& units = trait_->family->units();
  MatrixD links(links_.rows(), trait_->links());
  for (Index i = 0; i < links.rows(); ++i) {
    links.row(trait_->input_rows[i]) =
        units.origin +
        units.link *
            links_.row(i).segment(best_ * links.cols(), links.cols()).array().cast<double>();
  }
  return links;
}

}  // namespace omicsplan
