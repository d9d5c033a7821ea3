// Golub-Kahan bidiagonalisation started at the trait builds one Krylov space that holds the ridge
// solutions of all penalties (Paige and Saunders 1982). The splits take their steps together, so a
// step costs two passes over the design, however many folds and penalties there are.
#include "core/penalized/ridge.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// With A the split's standardised training rows over root n: A V = U B, B lower bidiagonal.
class Bidiagonalisation {
 public:
  Bidiagonalisation(const Design& design, const Split& split)
      : design_(design),
        split_(split),
        root_share_(1 / std::sqrt(static_cast<float>(split.training_rows))),
        v_(VectorF::Zero(design.genes())) {
    Loss<float> loss(design.trait, split);
    loss.fit_intercept();
    intercept_ = static_cast<float>(loss.intercept);
    training_ = (loss.weight > 0).cast<float>();
    u_ = loss.residual / root_share_;
    finish_u();
  }

  const VectorF& u() const { return u_; }

  // From the design's products with u; writes what the design is to multiply next.
  void step_v(const Eigen::Ref<const VectorF>& products, Eigen::Ref<VectorF> scaled) {
    v_ = root_share_ * products.cwiseProduct(split_.inverse_scale) -
         static_cast<float>(below_.back()) * v_;
    if (!wide()) orthogonalise(v_, v_basis_);
    diagonal_.push_back(normalise(v_));
    if (!wide() || split_.held_count == 0) v_basis_.push_back(v_);
    scaled = v_.cwiseProduct(split_.inverse_scale);
    offset_ = scaled.dot(split_.center);
  }

  void step_u(const Eigen::Ref<const VectorF>& image) {
    held_out_.emplace_back(image.segment(split_.held_begin, split_.held_count).array() - offset_);
    u_ = (image.array() - offset_) * training_ * root_share_ -
         static_cast<float>(diagonal_.back()) * u_.array();
    finish_u();
  }

  // Whether the solution on all but the newest v has a relative residual within `tolerance`.
  bool solves(double lambda, double tolerance) const {
    const Index last = length(diagonal_) - 1;
    if (last == 0) return diagonal_[0] == 0;
    const double residual = diagonal_[last] * below_[last] * coordinates(lambda)[last - 1];
    return std::abs(residual) <= tolerance * diagonal_[0] * below_[0];
  }

  void predict_held_out(double lambda, float* out) const {
    Eigen::Map<VectorF>(out, split_.held_count) =
        combine(held_out_, lambda, split_.held_count).array() + intercept_;
  }

  VectorF coefficients(double lambda) const { return combine(v_basis_, lambda, design_.genes()); }

 private:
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
    u_.array() -= training_ * (u_.sum() * root_share_ * root_share_);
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
                           std::max(lambda, 1e-12) - (i > 0 ? coupling * ratios[i - 1] : 0);
      ratios[i] = diagonal_[i + 1] * below_[i + 1] / pivot;
      y[i] = (i > 0 ? -coupling * y[i - 1] : diagonal_[0] * below_[0]) / pivot;
    }
    for (Index i = size - 2; i >= 0; --i) y[i] -= ratios[i] * y[i + 1];
    return y;
  }

  VectorF combine(const std::vector<VectorF>& vectors, double lambda, Index size) const {
    const VectorD y = coordinates(lambda);
    VectorF sum = VectorF::Zero(size);
    for (Index i = 0; i < y.size(); ++i) {
      kernels<float>().add_scaled(static_cast<float>(y[i]), vectors[i].data(), sum.data(), size);
    }
    return sum;
  }

  const Design& design_;
  const Split& split_;
  float root_share_;
  float intercept_ = 0;
  float offset_ = 0;
  Eigen::ArrayXf training_;
  VectorF u_, v_;
  std::vector<double> diagonal_, below_;
  std::vector<VectorF> u_basis_, v_basis_, held_out_;
};

}  // namespace

Solution solve_ridge(const Design& design, Curve& curve) {
  const Index count = length(design.splits);
  const std::vector<double>& lambdas = curve.grid().lambdas;
  std::vector<Bidiagonalisation> spaces;
  spaces.reserve(count);
  for (const Split& split : design.splits) spaces.emplace_back(design, split);
  MatrixF left(design.x.rows(), count), right(design.genes(), count);
  Indices solved(count, 0);
  const Index most_steps = 2 * std::min(design.rows(), design.genes()) + 2;

  for (Index step = 0;; ++step) {
    const bool last = step == most_steps;
    for (Index s = 0; s < count; ++s) left.col(s) = spaces[s].u();
    set_product(right, design.x.transpose(), left);
    parallel_for(count, [&](Index s) {
      spaces[s].step_v(right.col(s), right.col(s));
      for (Index& next = solved[s]; next < length(lambdas); ++next) {
        if (!last && !spaces[s].solves(lambdas[next], 2e-5)) break;
        spaces[s].predict_held_out(lambdas[next], curve.held_out(design.splits[s], next));
      }
    });
    curve.score_through(*std::min_element(solved.begin(), solved.end()));
    if (last || (curve.finished() && spaces.back().solves(lambdas[curve.best()], 2e-8))) break;
    set_product(left, design.x, right);
    parallel_for(count, [&](Index s) { spaces[s].step_u(left.col(s)); });
  }

  const VectorF beta = spaces.back().coefficients(lambdas[curve.best()]);
  Solution solution;
  for (Index gene = 0; gene < beta.size(); ++gene) {
    if (beta[gene] != 0) solution.add(gene, beta[gene]);
  }
  return solution;
}

}  // namespace omicsplan
