// Golub-Kahan bidiagonalisation started at the trait builds one Krylov space that holds the ridge
// solutions of all penalties (Paige and Saunders 1982). The splits take their steps together, so a
// step costs two passes over the design, however many folds and penalties there are.
#include "core/penalized/ridge.h"

#include <algorithm>
#include <cmath>

#include "core/eigen_modules.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

// Least squares on the intercept and the unpenalised genes of one training set.
class Unpenalised {
 public:
  Unpenalised(const Design& design, const Split& split, const Column<float>& share)
      : columns_(MatrixF::Ones(share.size(), 1 + length(design.unpenalised))) {
    VectorF buffer;
    for (Index k = 1; k < columns_.cols(); ++k) {
      const Index gene = design.unpenalised[k - 1];
      const Eigen::Map<const Column<float>> values(design.x->column(gene, split, buffer),
                                                   share.size());
      columns_.col(k) = (values - split.center[gene]) * split.inverse_scale[gene];
    }
    const MatrixD weighted = (share.matrix().asDiagonal() * columns_).cast<double>();
    MatrixD gram = weighted.transpose() * columns_.cast<double>();
    // Covariates that repeat one another then share their effect.
    gram.diagonal().array() += 1e-9;
    solver_ = gram.ldlt().solve(weighted.transpose()).transpose().cast<float>();
  }

  // Subtracts the fit from every row, held out or not, and returns its coefficients.
  VectorF remove(VectorF& values) const {
    VectorF coefficients = solver_.transpose() * values;
    values.noalias() -= columns_ * coefficients;
    return coefficients;
  }

 private:
  MatrixF columns_, solver_;
};

// A is the split's standardised training rows, times the roots of their shares, over the roots of
// the penalty factors, and less the unpenalised fit. A V = U B, with B lower bidiagonal.
class Bidiagonalisation {
 public:
  Bidiagonalisation(const Design& design, const Split& split)
      : design_(design),
        split_(split),
        loss_(design.trait.new_loss<float>(split)),
        unpenalised_(design, split, loss_.share),
        roots_(loss_.share.sqrt()),
        inverse_roots_((roots_ > 0).select(roots_.inverse(), 0)),
        penalised_((design.factors.array() > 0).select(design.factors.array().sqrt().inverse(), 0)),
        scale_(penalised_.cwiseProduct(split.inverse_scale)),
        v_(VectorF::Zero(design.genes())) {
    design.trait.family->evaluate(loss_);
    const VectorF centred = loss_.residual.col(0) * inverse_roots_.square();
    VectorF rest = centred;
    null_coefficients_ = unpenalised_.remove(rest);
    null_coefficients_[0] += static_cast<float>(loss_.intercepts[0]);
    null_link_ = held(centred - rest).array() + static_cast<float>(loss_.intercepts[0]);
    u_ = rest.array() * roots_;
    finish_u();
  }

  // What the design's transpose is to multiply next.
  auto weighted_u() const { return u_.array() * roots_; }

  // From that product; writes what the design is to multiply next.
  void step_v(const Eigen::Ref<const VectorF>& products, Eigen::Ref<VectorF> scaled) {
    v_ = products.cwiseProduct(scale_) - static_cast<float>(below_.back()) * v_;
    if (!wide()) orthogonalise(v_, v_basis_);
    diagonal_.push_back(normalise(v_));
    if (!wide() || split_.held_count == 0) v_basis_.push_back(v_);
    scaled = v_.cwiseProduct(scale_);
    offset_ = scaled.dot(split_.center);
  }

  void step_u(const Eigen::Ref<const VectorF>& image) {
    VectorF rest = image.array() - offset_;
    removed_.push_back(unpenalised_.remove(rest));
    held_out_.push_back(held(rest));
    u_ = rest.array() * roots_ - static_cast<float>(diagonal_.back()) * u_.array();
    finish_u();
  }

  // Whether the solution on all but the newest v has a relative residual within `tolerance`.
  bool solves(double lambda, double tolerance) const {
    const Index last = length(diagonal_) - 1;
    if (last == 0) return diagonal_[0] == 0;
    const double residual = diagonal_[last] * below_[last] * coordinates(lambda)[last - 1];
    return std::abs(residual) <= tolerance * diagonal_[0] * below_[0];
  }

  const Table<float>& predict_held_out(double lambda) {
    if (split_.held_count > 0) {
      loss_.link.col(0).segment(split_.held_begin, split_.held_count) =
          null_link_ + combine(held_out_, coordinates(lambda), split_.held_count);
    }
    return loss_.link;
  }

  Path path(const std::vector<double>& lambdas) const {
    const Index steps = length(diagonal_) - 1;
    Path result;
    // The last direction is the unpenalised fit.
    result.basis = large_matrix<float>(design_.genes(), steps + 1);
    result.basis.col(steps).setZero();
    for (Index i = 0; i < steps; ++i) result.basis.col(i) = v_basis_[i].cwiseProduct(penalised_);
    for (Index c = 1; c < null_coefficients_.size(); ++c) {
      auto row = result.basis.row(design_.unpenalised[c - 1]);
      for (Index i = 0; i < steps; ++i) row[i] = -removed_[i][c];
      row[steps] = null_coefficients_[c];
    }
    result.coordinates.setOnes(steps + 1, length(lambdas));
    for (Index k = 0; k < length(lambdas); ++k) {
      const VectorD y = coordinates(lambdas[k]);
      result.coordinates.col(k).head(steps) = y.cast<float>();
      result.solutions.emplace_back().intercepts =
          VectorD::Constant(1, null_coefficients_[0] - combine(removed_, y, 1)[0]);
    }
    return result;
  }

 private:
  VectorF held(const VectorF& values) const {
    return values.segment(split_.held_begin, split_.held_count);
  }

  // Keeping the shorter vectors orthogonal is enough to keep both so (Simon and Zha 2000).
  bool wide() const { return design_.genes() > design_.rows(); }

  static void orthogonalise(VectorF& vector, const std::vector<VectorF>& basis) {
    for (const VectorF& earlier : basis) {
      const float along = kernels<float>().dot(earlier.data(), vector.data(), vector.size());
      kernels<float>().add_scaled(-along, earlier.data(), vector.data(), vector.size());
    }
  }

  // Once the space is exhausted only rounding is left, and all later vectors are zero.
  static double normalise(VectorF& vector) {
    const float norm = vector.norm();
    vector *= norm > 1e-6F ? 1 / norm : 0;
    return norm > 1e-6F ? norm : 0;
  }

  void finish_u() {
    if (wide()) orthogonalise(u_, u_basis_);
    // Rounding brings the unpenalised directions back.
    u_.array() *= inverse_roots_;
    unpenalised_.remove(u_);
    u_.array() *= roots_;
    below_.push_back(normalise(u_));
    if (wide()) u_basis_.push_back(u_);
  }

  // Solves (B'B + lambda) y = B' (below[0], 0, ...)', a tridiagonal system.
  VectorD coordinates(double lambda) const {
    const Index size = length(diagonal_) - 1;
    VectorD y(size), ratios(size);
    for (Index i = 0; i < size; ++i) {
      const double coupling = i > 0 ? diagonal_[i] * below_[i] : 0;
      const double pivot = diagonal_[i] * diagonal_[i] + below_[i + 1] * below_[i + 1] +
                           std::max(lambda / split_.ridge_unit, 1e-12) -
                           (i > 0 ? coupling * ratios[i - 1] : 0);
      ratios[i] = diagonal_[i + 1] * below_[i + 1] / pivot;
      y[i] = (i > 0 ? -coupling * y[i - 1] : diagonal_[0] * below_[0]) / pivot;
    }
    for (Index i = size - 2; i >= 0; --i) y[i] -= ratios[i] * y[i + 1];
    return y;
  }

  static VectorF combine(const std::vector<VectorF>& vectors, const VectorD& y, Index size) {
    VectorF sum = VectorF::Zero(size);
    for (Index i = 0; i < y.size(); ++i) {
      kernels<float>().add_scaled(static_cast<float>(y[i]), vectors[i].data(), sum.data(), size);
    }
    return sum;
  }

  const Design& design_;
  const Split& split_;
  Loss<float> loss_;
  Unpenalised unpenalised_;
  Column<float> roots_, inverse_roots_;
  VectorF penalised_, scale_;
  VectorF null_coefficients_, null_link_;
  float offset_ = 0;
  VectorF u_, v_;
  std::vector<double> diagonal_, below_;
  std::vector<VectorF> u_basis_, v_basis_, held_out_, removed_;
};

}  // namespace

Path solve_ridge(const Design& design, Curve& curve) {
  const std::vector<Split>& splits = design.splits();
  const Index count = length(splits);
  const std::vector<double>& lambdas = curve.grid().lambdas;
  std::vector<Bidiagonalisation> spaces;
  spaces.reserve(count);
  for (const Split& split : splits) spaces.emplace_back(design, split);
  MatrixF left(design.x->height(), count), right(design.genes(), count);
  Indices solved(count, 0);
  const Index most_steps = 2 * std::min(design.rows(), design.genes()) + 2;

  for (Index step = 0;; ++step) {
    const bool last = step == most_steps;
    for (Index s = 0; s < count; ++s) left.col(s) = spaces[s].weighted_u();
    design.x->products(left, right);
    parallel_for(count, [&](Index s) {
      design.x->impute_products(splits[s], &left(0, s), &right(0, s));
      spaces[s].step_v(right.col(s), right.col(s));
      for (Index& next = solved[s]; next < length(lambdas); ++next) {
        if (!last && !spaces[s].solves(lambdas[next], 2e-5)) break;
        curve.record(splits[s], next, spaces[s].predict_held_out(lambdas[next]));
      }
    });
    if (*std::min_element(solved.begin(), solved.end()) == length(lambdas)) {
      if (curve.best() < 0) curve.score();
      if (last || spaces.back().solves(lambdas[curve.best()], 2e-8)) break;
    }
    design.x->times(right, left);
    parallel_for(count, [&](Index s) {
      design.x->impute_times(splits[s], &right(0, s), &left(0, s));
      spaces[s].step_u(left.col(s));
    });
  }

  return spaces.back().path(lambdas);
}

}  // namespace omicsplan
