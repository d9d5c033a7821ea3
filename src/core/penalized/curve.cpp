#include "core/penalized/curve.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/penalized/loss.h"

namespace omicsplan {
namespace {

constexpr Index default_length = 100;

Grid log_spaced(double first, double last) {
  Grid grid;
  for (Index i = 0; i < default_length; ++i) {
    grid.lambdas.push_back(first *
                           std::pow(last / first, static_cast<double>(i) / (default_length - 1)));
  }
  grid.usual_end = default_length;
  grid.stops_early = true;
  return grid;
}

// From where the fit is all but constant to where the penalty has all but no effect. The
// eigenvalues of the genes' correlation reach at most p, and the nonzero ones average p / n or 1.
Grid ridge_grid(const Design& design) {
  const auto genes = static_cast<double>(design.genes());
  return log_spaced(100 * genes, 1e-4 * genes / static_cast<double>(design.rows()));
}

Grid sparse_grid(const Design& design, double alpha, double top) {
  Grid grid = log_spaced(top, top * (design.rows() > design.genes() ? 1e-4 : 1e-2));
  // The ridge term does not shrink with the trait's units as the lasso term does, so for a trait
  // in large numbers it can still smother the fit at the usual end.
  const double ratio = grid.lambdas[1] / grid.lambdas[0];
  while (grid.lambdas.back() * (1 - alpha) > 0.05) {
    grid.lambdas.push_back(grid.lambdas.back() * ratio);
  }
  return grid;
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
  grid.usual_end = grid.size();
  return grid;
}

// The l1 penalty that zeroes every gene.
double largest_gradient(const Design& design, const Split& split) {
  Loss<float> loss(design.trait, split);
  loss.fit_intercept();
  return std::max(gene_gradients(design, split, loss.residual).cwiseAbs().maxCoeff(), 1e-6F);
}

}  // namespace

Grid make_grid(const Design& design, const Split& whole, double alpha,
               const std::vector<double>& given) {
  const bool by_krylov = alpha == 0 && design.trait.family == Family::gaussian;
  // The margin keeps rounding from letting a gene in at the first value.
  const double top =
      alpha == 0 ? ridge_grid(design).lambdas.front()
                 : (1 + 1e-6) * largest_gradient(design, whole) * design.trait.moments.sd / alpha;
  if (!given.empty()) return bridged(given, by_krylov ? 0 : top);
  Grid grid = alpha == 0 ? ridge_grid(design) : sparse_grid(design, alpha, top);
  grid.wanted.assign(grid.size(), true);
  return grid;
}

Curve::Curve(const Trait& trait, Grid grid, double alpha)
    : trait_(&trait),
      grid_(std::move(grid)),
      alpha_(alpha),
      links_(trait.rows(), grid_.size()),
      y_(trait.y.cast<float>()) {}

void Curve::score_through(Index count) {
  for (Index position = length(candidates); position < count && !finished_; ++position) {
    Candidate& candidate = candidates.emplace_back(Candidate{alpha_, grid_.lambdas[position]});
    if (trait_->folds() > 0) score(candidate, position);
    if (grid_.wanted[position] && (best_ < 0 || candidate.error < candidates[best_].error)) {
      best_ = position;
    }
    finished_ = position + 1 == grid_.size() ||
                (position + 1 >= grid_.usual_end && position > best_ + 2) ||
                (grid_.stops_early && clearly_past_minimum());
  }
}

void Curve::score(Candidate& candidate, Index position) const {
  const Eigen::ArrayXf errors = row_errors<float>(trait_->family, links_.col(position).array(), y_);
  const Indices& starts = trait_->fold_starts;
  Eigen::ArrayXd means(trait_->folds()), shares(trait_->folds());
  for (Index fold = 0; fold < trait_->folds(); ++fold) {
    const Index count = starts[fold + 1] - starts[fold];
    means[fold] = errors.segment(starts[fold], count).cast<double>().mean();
    shares[fold] = static_cast<double>(count) / static_cast<double>(trait_->rows());
  }
  const double mean = (means * shares).sum();
  const double variance = ((means - mean).square() * shares).sum();
  const double unit = trait_->moments.sd * trait_->moments.sd;
  candidate.error = unit * mean;
  candidate.standard_error = unit * std::sqrt(variance / static_cast<double>(trait_->folds() - 1));
}

// The noise in an error curve shrinks as one over the root of the number of rows, so the rise that
// no later dip undoes does too. The tests check the rule against whole paths.
bool Curve::clearly_past_minimum() const {
  const double rise = candidates.back().error / candidates[best_].error - 1;
  return length(candidates) > best_ + 8 &&
         rise * std::sqrt(static_cast<double>(trait_->rows())) > 0.9;
}

VectorD Curve::best_links() const {
  VectorD links(trait_->folds() > 0 ? trait_->rows() : 0);
  for (Index i = 0; i < links.size(); ++i) {
    links[trait_->input_rows[i]] = trait_->moments.mean + trait_->moments.sd * links_(i, best_);
  }
  return links;
}

}  // namespace omicsplan
