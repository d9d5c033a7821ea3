// Families with one link, whose loss is a sum over the rows. `Kind` gives, as templates on arrays:
//   deviances(link, y)                    twice each row's loss
//   derivatives(link, y, residual, weight)  minus its slope, and its curvature
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "core/family/family.h"
#include "core/linalg/kernels.h"

namespace omicsplan {

// A gene, centred by the weights and times their roots.
class DiagonalRoot : public CurvatureRoot {
 public:
  explicit DiagonalRoot(const Column<float>& weight)
      : weights_(weight), shares_(weight / weight.sum()), roots_(weight.sqrt()) {}

  void apply(const float* gene, float scale, Index /*link*/, float* out) const override {
    const Index rows = roots_.size();
    const float mean = kernels<float>().dot(gene, shares_.data(), rows);
    Eigen::Map<Column<float>>(out, rows) =
        (Eigen::Map<const Column<float>>(gene, rows) - mean) * roots_ * scale;
  }

  const Column<float>* row_weights() const override { return &weights_; }

 private:
  Column<float> weights_, shares_, roots_;
};

template <class Kind>
class RowFamily : public FamilyOf<Kind> {
 public:
  explicit RowFamily(Response response) : FamilyOf<Kind>(std::move(response)) { set_trait(0, 1); }

  template <class T>
  void fit(Loss<T>& loss) const {
    auto link = loss.link.col(0), residual = loss.residual.col(0), weight = loss.weight.col(0);
    // Far from the best intercept, a Newton step overshoots.
    const T longest = this->is_quadratic() ? T(1e30) : T(1);
    for (int step = 0; step < this->most_intercept_steps(); ++step) {
      Kind::derivatives(link, y<T>(), residual, weight);
      residual *= loss.share;
      weight *= loss.share;
      const T move = std::clamp(residual.sum() / weight.sum(), -longest, longest);
      link += move;
      loss.intercepts[0] += move;
      // The last step is taken to first order, which saves a pass of exponentials.
      residual -= move * weight;
      if (this->is_quadratic() || std::abs(move) < (sizeof(T) > 4 ? 1e-6 : 1e-3)) break;
    }
  }

  template <class T>
  double loss(const Table<T>& link, const Column<T>& share) const {
    return (Kind::deviances(link.col(0), y<T>()) * share).template cast<double>().sum() / 2;
  }

  std::unique_ptr<CurvatureRoot> curvature(const Table<float>& weight) const override {
    return std::make_unique<DiagonalRoot>(weight.col(0));
  }

  double deviance(const Table<float>& link, Index first, Index count) const override {
    const Column<float> own =
        Kind::deviances(link.col(0).segment(first, count), rounded_.segment(first, count));
    return own.cast<double>().matrix().dot(this->response_.weights.segment(first, count));
  }

 protected:
  // The solvers will see (y - origin) / unit.
  void set_trait(double origin, double unit) {
    const auto values = this->response_.values.col(0).array();
    exact_.setZero(padded(values.size())).head(values.size()) = (values - origin) / unit;
    rounded_ = exact_.cast<float>();
  }

  double weighted_mean() const {
    const Response& response = this->response_;
    return response.values.col(0).dot(response.weights) / response.weights.sum();
  }

  template <class T>
  const Column<T>& y() const {
    if constexpr (std::is_same_v<T, float>) {
      return rounded_;
    } else {
      return exact_;
    }
  }

 private:
  Column<double> exact_;
  Column<float> rounded_;
};

}  // namespace omicsplan
