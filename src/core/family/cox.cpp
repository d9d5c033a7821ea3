// A time, and whether an event ended it. The link is the log relative hazard, and the loss is Cox's
// partial likelihood with Efron's treatment of ties. A risk set holds the rows of one stratum.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/family/family.h"

namespace omicsplan {
namespace {

// The curvature is a sum of covariances over nested risk sets. Welford's update writes each as a
// sum of squares of a row's distance from the mean of the later rows, so the root needs one pass.
// A stratum's latest row has all of the risk so far, which starts the mean afresh.
class CoxRoot : public CurvatureRoot {
 public:
  // `weight` holds each row's share of the risk among it and the later rows, and its risk times
  // its cumulative hazard. Both fit in single precision, as the risks themselves may not.
  CoxRoot(const Indices& latest_first, const Table<float>& weight) : height_(weight.rows()) {
    for (const Index row : latest_first) {
      const float pull = weight(row, 0);
      if (pull > 0) steps_.push_back({row, pull, std::sqrt(weight(row, 1) * (1 - pull))});
    }
  }

  void apply(const float* gene, float scale, Index /*link*/, float* out) const override {
    std::fill_n(out, height_, 0.0F);
    float mean = 0;
    for (const Step& step : steps_) {
      const float distance = gene[step.row] - mean;
      out[step.row] = scale * step.root * distance;
      mean += step.pull * distance;
    }
  }

 private:
  struct Step {
    Index row;
    float pull, root;
  };

  Index height_;
  std::vector<Step> steps_;
};

class Cox : public FamilyOf<Cox> {
 public:
  explicit Cox(Response response) : FamilyOf(std::move(response)), order_(response_.values.rows()) {
    const auto times = response_.values.col(0);
    Indices& strata = response_.strata;
    strata.resize(order_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) {
      return strata[a] != strata[b] ? strata[a] < strata[b] : times[a] > times[b];
    });
    for (Index i = 1; i <= length(order_); ++i) {
      const bool ends_stratum = i == length(order_) || strata[order_[i]] != strata[order_[i - 1]];
      if (ends_stratum || times[order_[i]] != times[order_[i - 1]]) ends_.push_back(i);
      if (ends_stratum)
        strata_.push_back({strata_.empty() ? 0 : strata_.back().end, length(ends_)});
    }
  }

  template <class T>
  void fit(Loss<T>& loss) const {
    const Column<double> share = loss.share.template cast<double>();
    const Column<double> risk = share * centred(loss.link, share).exp();
    // At each time, what it adds to the hazard of those who live on and of those who die.
    std::vector<std::pair<double, double>> hazards(ends_.size(), {0, 0});
    for_deaths(risk, share, [&](Index time, double weight, double gone, double at_risk) {
      hazards[time].first += weight / at_risk;
      hazards[time].second += weight * (1 - gone) / at_risk;
    });
    loss.weight.setZero(loss.link.rows(), 2);
    for (const Stratum& stratum : strata_) {
      double later = 0, earlier = 0;
      for (Index i = start(stratum.begin); i < start(stratum.end); ++i) {
        const Index row = order_[i];
        if (risk[row] > 0) loss.weight(row, 0) = static_cast<T>(risk[row] / (later += risk[row]));
      }
      for (Index time = stratum.end - 1; time >= stratum.begin; --time) {
        for (Index i = start(time); i < ends_[time]; ++i) {
          const Index row = order_[i];
          const double expected =
              risk[row] * (earlier + (died(row) ? hazards[time].second : hazards[time].first));
          loss.residual(row, 0) = static_cast<T>((died(row) ? share[row] : 0) - expected);
          loss.weight(row, 1) = static_cast<T>(expected);
        }
        earlier += hazards[time].first;
      }
    }
  }

  template <class T>
  double loss(const Table<T>& link, const Column<T>& share) const {
    return partial_loss(link, share.template cast<double>());
  }

  std::unique_ptr<CurvatureRoot> curvature(const Table<float>& weight) const override {
    return std::make_unique<CoxRoot>(order_, weight);
  }

  // What the rows add to the partial likelihood of the others (Verweij and van Houwelingen 1993).
  double deviance(const Table<float>& link, Index first, Index count) const override {
    Column<double> weights = Column<double>::Zero(link.rows());
    weights.head(length(order_)) = response_.weights;
    const double of_all = partial_loss(link, weights);
    weights.segment(first, count).setZero();
    return 2 * (of_all - partial_loss(link, weights));
  }

 private:
  // A range of the runs of equal times.
  struct Stratum {
    Index begin, end;
  };

  Index start(Index time) const { return time > 0 ? ends_[time - 1] : 0; }
  bool died(Index row) const { return response_.values(row, 1) > 0; }

  // Only ratios of hazards matter. The bounds keep every risk within double precision.
  template <class T>
  static Column<double> centred(const Table<T>& link, const Column<double>& weights) {
    const Column<double> values = link.col(0).template cast<double>();
    return (values - (values * weights).sum() / weights.sum()).max(-600).min(600);
  }

  // Calls visit(time, weight, gone, at_risk) for each death. Of d that are tied, each has their
  // mean weight, and the share r / d of their risk is gone for the r-th.
  template <class Visit>
  void for_deaths(const Column<double>& risk, const Column<double>& weights, Visit visit) const {
    for (const Stratum& stratum : strata_) {
      double at_risk = 0;
      for (Index time = stratum.begin; time < stratum.end; ++time) {
        double deaths = 0, their_weight = 0, their_risk = 0;
        for (Index i = start(time); i < ends_[time]; ++i) {
          const Index row = order_[i];
          at_risk += risk[row];
          if (!died(row) || weights[row] == 0) continue;
          ++deaths;
          their_weight += weights[row];
          their_risk += risk[row];
        }
        for (Index r = 0; r < static_cast<Index>(deaths); ++r) {
          const double gone = static_cast<double>(r) / deaths;
          visit(time, their_weight / deaths, gone, at_risk - gone * their_risk);
        }
      }
    }
  }

  template <class T>
  double partial_loss(const Table<T>& link, const Column<double>& weights) const {
    const Column<double> logs = centred(link, weights);
    double total = -(weights * logs).head(length(order_)).matrix().dot(response_.values.col(1));
    for_deaths(weights * logs.exp(), weights, [&](Index, double weight, double, double at_risk) {
      total += weight * std::log(at_risk);
    });
    return total;
  }

  Indices order_;  // by stratum, and then latest first
  Indices ends_;   // of each run of equal times
  std::vector<Stratum> strata_;
};

// Exponential times, censored by others at the rate settings[0].
VectorD draw(double link, double /*noise*/, const VectorD& settings, Random& random) {
  const double death = -std::log1p(-random.uniform()) * std::exp(-link);
  const double leaving = -std::log1p(-random.uniform()) / settings[0];
  return Eigen::Vector2d(std::min(death, leaving), static_cast<double>(death <= leaving));
}

const bool registered = register_family("cox", {make_family<Cox>, draw, 1});

}  // namespace
}  // namespace omicsplan
