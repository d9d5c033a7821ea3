// Many classes, from 0 up, with a link for each: the symmetric multinomial.
#include <cmath>

#include "core/eigen_modules.h"
#include "core/family/family.h"
#include "core/linalg/kernels.h"

namespace omicsplan {
namespace {

// With p a row's chances, its curvature is diag(p) - p p'. Those are the own and the shared part,
// and what the intercepts take up adds a few shared rows.
class MultinomialRoot : public CurvatureRoot {
 public:
  // `weight` holds each row's share times its chances.
  explicit MultinomialRoot(const Table<float>& weight)
      : own_(weight.sqrt()), shared_(weight.colwise() / weight.rowwise().sum().max(1e-30F).sqrt()) {
    // One intercept is the others' sum, and adds nothing.
    const MatrixD others = shared_.leftCols(weight.cols() - 1).cast<double>();
    MatrixD curvature = -others.transpose().lazyProduct(others);
    curvature.diagonal().array() +=
        weight.leftCols(others.cols()).cast<double>().colwise().sum() * (1 + 1e-5) + 1e-9;
    intercepts_.compute(curvature);
  }

  Index shared_rows() const override { return own_.rows() + padded(own_.cols()); }

  void apply(const float* gene, float scale, Index link, float* out) const override {
    const Index height = own_.rows();
    const Eigen::Map<const Column<float>> values(gene, height);
    Eigen::Map<Column<float>> image(out, height + shared_rows());
    // The excess keeps the difference of the parts positive through their rounding.
    image.head(height) = values * own_.col(link) * (scale * (1 + 1e-6F));
    image.segment(height, height) = values * shared_.col(link) * scale;
    VectorD with_intercepts(intercepts_.rows());
    for (Index k = 0; k < with_intercepts.size(); ++k) {
      with_intercepts[k] = (k == link ? kernels<float>().dot(out, &own_(0, k), height) : 0) -
                           kernels<float>().dot(out + height, &shared_(0, k), height);
    }
    image.tail(padded(own_.cols())).setZero().head(with_intercepts.size()) =
        intercepts_.matrixL().solve(with_intercepts).cast<float>();
  }

 private:
  Table<float> own_, shared_;
  Eigen::LLT<MatrixD> intercepts_;
};

template <class T>
Column<T> log_sums(const Table<T>& link) {
  Column<T> largest = link.col(0), sums = Column<T>::Zero(link.rows());
  for (Index k = 1; k < link.cols(); ++k) largest = largest.max(link.col(k));
  for (Index k = 0; k < link.cols(); ++k) sums += (link.col(k) - largest).max(T(-60)).exp();
  return largest + sums.log();
}

// Column by column, since Eigen does not vectorise a broadcast.
template <class T>
Table<T> class_chances(const Table<T>& link) {
  Table<T> chances(link.rows(), link.cols());
  Column<T> largest = link.col(0), sums = Column<T>::Zero(link.rows());
  for (Index k = 1; k < link.cols(); ++k) largest = largest.max(link.col(k));
  for (Index k = 0; k < link.cols(); ++k) {
    sums += chances.col(k) = (link.col(k) - largest).max(T(-25)).exp();
  }
  sums = sums.inverse();
  for (Index k = 0; k < link.cols(); ++k) chances.col(k) *= sums;
  return chances;
}

class Multinomial : public FamilyOf<Multinomial> {
 public:
  explicit Multinomial(Response response)
      : FamilyOf(std::move(response)), classes_(padded(response_.values.rows()), 0) {
    for (Index i = 0; i < response_.values.rows(); ++i)
      classes_[i] = static_cast<Index>(response_.values(i, 0));
  }

  template <class T>
  void fit(Loss<T>& loss) const {
    for (int step = 0; step < most_intercept_steps(); ++step) {
      const Table<T> chances = class_chances(loss.link);
      for (Index k = 0; k < links(); ++k) loss.weight.col(k) = chances.col(k) * loss.share;
      loss.residual = -loss.weight;
      for (Index i = 0; i < length(classes_); ++i) loss.residual(i, classes_[i]) += loss.share[i];

      MatrixD curvature =
          -(loss.weight.matrix().transpose().lazyProduct(chances.matrix())).template cast<double>();
      curvature.diagonal().array() += loss.weight.colwise().sum().template cast<double>() + 1e-9;
      // All intercepts can move together at no cost, so that direction is given a curvature.
      curvature.array() += 1e-3;
      const VectorD pull = loss.residual.colwise().sum().template cast<double>();
      VectorD move = curvature.ldlt().solve(pull);
      const double size = move.cwiseAbs().maxCoeff();
      move /= std::max(size, 1.0);
      loss.intercepts += move;
      // The last step is taken to first order.
      const Column<T> mean_move = chances.matrix() * move.cast<T>();
      for (Index k = 0; k < links(); ++k) {
        loss.link.col(k) += static_cast<T>(move[k]);
        loss.residual.col(k) -= loss.weight.col(k) * (static_cast<T>(move[k]) - mean_move);
      }
      if (size < (sizeof(T) > 4 ? 1e-6 : 1e-3)) break;
    }
  }

  template <class T>
  double loss(const Table<T>& link, const Column<T>& share) const {
    return (row_losses(link, 0) * share).template cast<double>().sum();
  }

  std::unique_ptr<CurvatureRoot> curvature(const Table<float>& weight) const override {
    return std::make_unique<MultinomialRoot>(weight);
  }

  double deviance(const Table<float>& link, Index first, Index count) const override {
    const VectorD losses = row_losses<float>(link.middleRows(first, count), first).cast<double>();
    return 2 * losses.dot(response_.weights.segment(first, count));
  }

 private:
  template <class T>
  Column<T> row_losses(const Table<T>& link, Index first) const {
    Column<T> losses = log_sums(link);
    for (Index i = 0; i < link.rows(); ++i) losses[i] -= link(i, classes_[first + i]);
    return losses;
  }

  Indices classes_;
};

// `settings` are each class's multiple of the link.
VectorD draw(double link, double /*noise*/, const VectorD& settings, Random& random) {
  const Column<double> odds = (settings.array() * link - (settings * link).maxCoeff()).exp();
  double mark = random.uniform() * odds.sum();
  Index chosen = 0;
  while (chosen + 1 < odds.size() && (mark -= odds[chosen]) >= 0) ++chosen;
  return VectorD::Constant(1, static_cast<double>(chosen));
}

const bool registered = register_family("multinomial", {make_family<Multinomial>, draw, 0});

}  // namespace
}  // namespace omicsplan
