// A ridge penalty is the same in any rotation of the genes, so each split is solved on its
// principal components: there are no more of them than rows, and their curvature is nearly
// diagonal. That diagonal preconditions a limited-memory BFGS method (Nocedal and Wright 2006,
// section 7.2).
#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <numeric>

#include "core/parallel.h"
#include "core/penalized/components.h"
#include "core/penalized/ridge.h"

namespace omicsplan {
namespace {

// The squared error of the coefficients that is allowed, as a share of their squared size.
constexpr double fold_tolerance = 2e-5, path_tolerance = 1e-7, chosen_tolerance = 1e-11;
// The path is smooth in log(lambda), so a cubic through solutions this far apart is as good.
constexpr double longest_gap = 0.65;

// Dividing a gene by the root of its penalty factor gives it the common penalty.
Split with_common_penalty(const Design& design, Split split) {
  split.inverse_scale.array() *=
      (design.factors.array() > 0).select(design.factors.array().sqrt().inverse(), 1);
  return split;
}

float dot(const MatrixF& a, const MatrixF& b) {
  return kernels<float>().dot(a.data(), b.data(), a.size());
}

// A solution at one penalty. `beta` has a row for each column of the solver, and `link` leaves the
// intercepts out.
struct Point {
  double lambda = 0;
  MatrixF beta;
  Table<float> link;
  VectorD intercepts;
};

// The polynomial in log(lambda) through some points, or the last if it cannot be taken.
Point through(const std::vector<Point>& points, Index first, Index count, double lambda) {
  Point result = points[first + count - 1];
  const bool has_logarithm = lambda > 0 && result.lambda > 0;
  result.lambda = lambda;
  for (Index i = first; has_logarithm && i < first + count - 1; ++i) {
    double weight = 1;
    for (Index j = first; j < first + count; ++j) {
      if (j != i)
        weight *=
            std::log(lambda / points[j].lambda) / std::log(points[i].lambda / points[j].lambda);
    }
    const Point& last = points[first + count - 1];
    result.beta += static_cast<float>(weight) * (points[i].beta - last.beta);
    result.link += static_cast<float>(weight) * (points[i].link - last.link);
    result.intercepts += weight * (points[i].intercepts - last.intercepts);
  }
  return result;
}

class RotatedRidge {
 public:
  RotatedRidge(const Design& design, const Split& split)
      : design_(design),
        split_(with_common_penalty(design, split)),
        components_(design, split_),
        // The penalty makes a component of mere rounding harmless.
        count_(components_.count_for(1, 3e-8)),
        loss_(design.trait.new_loss<float>(split)),
        columns_(MatrixF::Zero(design.x->height(), count_ + length(design.unpenalised))),
        all_(columns_.cols()) {
    components_.keep(count_);
    columns_.topLeftCorner(design.rows(), count_) = components_.scores();
    copy_genes(design, split_, design.unpenalised,
               columns_.topRightCorner(design.rows(), columns_.cols() - count_));
    variances_ = (columns_.cwiseAbs2().transpose() * loss_.share.matrix()).array().max(1e-12F);
    probe_ = columns_ * variances_.sqrt().inverse().matrix();
    std::iota(all_.begin(), all_.end(), 0);
  }

  Point origin() const {
    const Index links = design_.trait.links();
    return {0, MatrixF::Zero(columns_.cols(), links), Table<float>::Zero(columns_.rows(), links),
            VectorD::Zero(links)};
  }

  // Moves `point` to the solution at its penalty.
  void solve(Point& point, double tolerance) {
    constexpr int most_steps = 300;
    constexpr std::size_t memory = 12;
    penalty_.setZero(columns_.cols()).head(count_) =
        static_cast<float>(point.lambda / split_.ridge_unit);
    steps_.clear();
    point.link = times(point.beta);
    loss_.link = point.link.rowwise() + point.intercepts.cast<float>().transpose().array();
    loss_.intercepts = point.intercepts;
    design_.trait.family->evaluate(loss_);
    inverse_curvature_ = (mean_weight() * variances_ + penalty_).inverse();
    MatrixF pull = pulls(point.beta);
    for (int step = 0; step < most_steps; ++step) {
      check_cancelled();
      MatrixF move = direction(pull);
      const float slope = dot(move, pull);
      // Rounding alone leaves a slope of about 1e-14.
      if (!(slope > tolerance * dot(point.beta, penalised(point.beta)) + 1e-13)) break;
      move *= search(point, move, slope);
      MatrixF next = pulls(point.beta += move);
      if (steps_.size() == memory) steps_.pop_front();
      MatrixF change = pull - next;
      const float curvature = dot(move, change);
      if (!(curvature > 0)) break;
      steps_.push_back({std::move(move), std::move(change), curvature});
      pull = std::move(next);
    }
    point.intercepts = loss_.intercepts;
  }

  MatrixF on_genes(const MatrixF& weights) const {
    MatrixF genes = components_.on_genes(weights.topRows(count_));
    genes.array().colwise() *= split_.inverse_scale.array();
    for (Index k = 0; k < length(design_.unpenalised); ++k)
      genes.row(design_.unpenalised[k]) = weights.row(count_ + k);
    return genes;
  }

 private:
  struct Step {
    MatrixF move, change;
    float curvature;
  };

  MatrixF penalised(const MatrixF& beta) const { return beta.array().colwise() * penalty_; }

  Table<float> times(const MatrixF& beta) const {
    Table<float> link = Table<float>::Zero(columns_.rows(), beta.cols());
    for (Index k = 0; k < beta.cols(); ++k) {
      kernels<float>().add_columns(columns_.data(), columns_.rows(), all_.data(), &beta(0, k),
                                   columns_.cols(), &link(0, k), columns_.rows());
    }
    return link;
  }

  // Minus the gradient, at the loss as it was last evaluated.
  MatrixF pulls(const MatrixF& beta) const {
    MatrixF pull = -penalised(beta);
    for (Index j = 0; j < pull.rows(); ++j) {
      for (Index k = 0; k < pull.cols(); ++k)
        pull(j, k) += kernels<float>().dot(&columns_(0, j), &loss_.residual(0, k), columns_.rows());
    }
    return pull;
  }

  // The loss's curvature along a column of unit variance, as a mean over the columns and links.
  float mean_weight() const {
    const auto root = design_.trait.family->curvature(loss_.weight);
    VectorF image(probe_.size() + root->shared_rows());
    float sum = 0;
    for (Index link = 0; link < loss_.link.cols(); ++link) {
      root->apply(probe_.data(), 1, link, image.data());
      sum +=
          image.head(probe_.size()).squaredNorm() - image.tail(root->shared_rows()).squaredNorm();
    }
    return std::max(sum / static_cast<float>(loss_.link.cols() * columns_.cols()), 1e-9F);
  }

  MatrixF direction(MatrixF pull) const {
    std::vector<float> along(steps_.size());
    for (auto i = static_cast<Index>(steps_.size()) - 1; i >= 0; --i) {
      along[i] = dot(steps_[i].move, pull) / steps_[i].curvature;
      pull -= along[i] * steps_[i].change;
    }
    pull.array().colwise() *= inverse_curvature_;
    for (Index i = 0; i < length(along); ++i)
      pull += (along[i] - dot(steps_[i].change, pull) / steps_[i].curvature) * steps_[i].move;
    return pull;
  }

  // Returns how much of `move` to take, with the links and the loss already there. The objective
  // is convex, so its slope alone tells whether a step went too far.
  float search(Point& point, const MatrixF& move, float slope) {
    const Table<float> image = times(move);
    const MatrixF shrunk = penalised(move);
    const float from = dot(shrunk, point.beta), rise = dot(shrunk, move);
    float taken = 0, size = std::min(1.0F, 10 / image.abs().maxCoeff());
    for (int attempt = 0; attempt < 10; ++attempt) {
      loss_.link += (size - taken) * image;
      taken = size;
      design_.trait.family->evaluate(loss_);
      const float left = (loss_.residual * image).sum() - from - size * rise;
      if (left > -0.5F * slope) break;
      size *= std::max(slope / (slope - left), 0.1F);
    }
    point.link += taken * image;
    return taken;
  }

  const Design& design_;
  Split split_;
  Components components_;
  Index count_;
  Loss<float> loss_;
  MatrixF columns_;  // the components' scores, and then the unpenalised genes
  Indices all_;
  VectorF probe_;
  Column<float> variances_, penalty_, inverse_curvature_;
  std::deque<Step> steps_;
};

// A point for each of `lambdas`.
std::vector<Point> follow_path(RotatedRidge& solver, const std::vector<double>& lambdas,
                               double tolerance) {
  std::vector<Point> solved, points;
  for (Index position = 0; position < length(lambdas); ++position) {
    const bool can_wait = !solved.empty() && position + 1 < length(lambdas) &&
                          lambdas[position + 1] > solved.back().lambda * std::exp(-longest_gap);
    if (can_wait) continue;
    const Index known = std::min<Index>(length(solved), 3);
    Point point = known == 0 ? solver.origin()
                             : through(solved, length(solved) - known, known, lambdas[position]);
    point.lambda = lambdas[position];
    solver.solve(point, tolerance);
    solved.push_back(std::move(point));
  }
  const Index positive = length(solved) - static_cast<Index>(solved.back().lambda == 0);
  const Index count = std::min<Index>(positive, 4);
  Index next = 0;
  for (const double lambda : lambdas) {
    const Index first = std::clamp<Index>(next - 2, 0, positive - count);
    points.push_back(lambda == solved[next].lambda ? solved[next++]
                                                   : through(solved, first, count, lambda));
  }
  return points;
}

}  // namespace

Path solve_curved_ridge(const Design& design, Curve& curve, bool keeps_path) {
  const std::vector<double>& lambdas = curve.grid().lambdas;
  const std::vector<Split>& splits = design.splits();
  std::unique_ptr<RotatedRidge> whole;
  std::vector<Point> points;
  Progress progress(static_cast<double>(splits.size()));
  parallel_for(length(splits), [&](Index task) {
    // All rows take the longest, so they start first.
    const Split& split = splits[length(splits) - 1 - task];
    auto solver = std::make_unique<RotatedRidge>(design, split);
    std::vector<Point> own =
        follow_path(*solver, lambdas, task == 0 && keeps_path ? path_tolerance : fold_tolerance);
    for (Index position = 0; position < length(own); ++position) {
      const Point& point = own[position];
      curve.record(split, position,
                   point.link.rowwise() + point.intercepts.cast<float>().transpose().array());
    }
    if (task == 0) {
      whole = std::move(solver);
      points = std::move(own);
    }
    progress.advance();
  });
  curve.score();
  whole->solve(points[curve.best()], chosen_tolerance);
  if (keeps_path) whole->solve(points[curve.simplest()], chosen_tolerance);

  Path path;
  const Index links = design.trait.links();
  MatrixF weights(points[0].beta.rows(), links * length(points));
  for (Index position = 0; position < length(points); ++position) {
    weights.middleCols(position * links, links) = points[position].beta;
    path.solutions.emplace_back().intercepts = points[position].intercepts;
  }
  const auto map = [&](const MatrixF& columns) { return whole->on_genes(columns); };
  if (keeps_path) {
    span(path, std::move(weights), map);
  } else {
    path.basis = map(points[curve.best()].beta);
    path.coordinates = MatrixF::Identity(links, links).replicate(1, length(points));
  }
  return path;
}

}  // namespace omicsplan
