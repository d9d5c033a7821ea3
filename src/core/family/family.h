// A kind of trait. It owns the response and the weights, and nothing else asks what kind it is.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "core/random.h"

namespace omicsplan {

template <class T>
using Column = Eigen::Array<T, Eigen::Dynamic, 1>;
template <class T>
using Table = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic>;

struct Response {
  MatrixD values;     // a row for each sample: a number, a class from 0 up, or a time and an event
  VectorD weights;    // their mean is 1
  Index links = 1;    // how many linear predictors a sample has
  MatrixD offsets{};  // a known part of each sample's links, or empty
  Indices strata{};   // each sample's group with a baseline hazard of its own, or empty
};

// The loss on one training set, at one set of links. Rows are padded, and there is a column for
// each link.
template <class T>
struct Loss {
  Column<T> share;    // each row's part of the training set's weight, and zero on the others
  Table<T> link;      // of every row, held out or not; the family alone adds the offsets
  Table<T> residual;  // minus the gradient; each column sums to zero
  Table<T> weight;    // whatever the family needs for its curvature
  VectorD intercepts;
};

// A square root of the loss's curvature, less what the intercepts take up. With several links, a
// variable's image has a part of its own link and a shared one. The curvature between two is the
// product of their own parts, if their link is the same, less that of their shared parts.
class CurvatureRoot {
 public:
  CurvatureRoot() = default;
  CurvatureRoot(const CurvatureRoot&) = delete;
  CurvatureRoot& operator=(const CurvatureRoot&) = delete;
  virtual ~CurvatureRoot() = default;

  virtual Index shared_rows() const { return 0; }
  // The image of a gene that enters one link: a padded column, and then the shared rows.
  virtual void apply(const float* gene, float scale, Index link, float* out) const = 0;
  // The curvature itself, if it is just a weight on each row.
  virtual const Column<float>* row_weights() const { return nullptr; }
};

// The solvers see a trait of about unit size. These turn their results into the user's units.
struct Units {
  double penalty = 1, link = 1, origin = 0, deviance = 1;
};

class Family {
 public:
  explicit Family(Response response);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  virtual ~Family() = default;

  Index links() const { return response_.links; }
  const Units& units() const { return units_; }
  // Offsets are centred, so the solvers' intercepts are too large by these, in the user's units.
  const VectorD& offset_means() const { return offset_means_; }
  // Whether the curvature is the same at every link.
  virtual bool is_quadratic() const { return false; }
  // What the ridge term is divided by, on the training set with these shares.
  virtual double ridge_unit(const Column<double>& /*share*/) const { return units_.penalty; }

  // Shifts the links by the best intercepts, and sets the residuals and weights there.
  virtual void evaluate(Loss<float>& loss) const = 0;
  virtual void evaluate(Loss<double>& loss) const = 0;
  virtual double value(const Loss<float>& loss) const = 0;
  virtual double value(const Loss<double>& loss) const = 0;
  virtual std::unique_ptr<CurvatureRoot> curvature(const Table<float>& weight) const = 0;

  // The weighted sum of the deviance of a range of rows that took no part in the fit. A quadratic
  // family reads only their links.
  double held_out_deviance(const Table<float>& link, Index first, Index count) const {
    return has_offsets() ? deviance(with_offsets(link), first, count)
                         : deviance(link, first, count);
  }

 protected:
  virtual double deviance(const Table<float>& link, Index first, Index count) const = 0;

  bool has_offsets() const { return response_.offsets.size() > 0; }
  template <class T>
  Table<T> with_offsets(Table<T> link) const {
    link.topRows(response_.offsets.rows()) += response_.offsets.array().cast<T>();
    return link;
  }

  // A training set of one class has no finite intercept, so the steps towards one are few. Widely
  // spread offsets can put it further away.
  int most_intercept_steps() const { return has_offsets() ? 60 : 12; }

  Response response_;
  Units units_;

 private:
  VectorD offset_means_;
};

// Gives both precisions, and offsets, from a family's templates `fit` and `loss`.
template <class Kind>
class FamilyOf : public Family {
 public:
  using Family::Family;
  void evaluate(Loss<float>& loss) const override { fit_with_offsets(loss); }
  void evaluate(Loss<double>& loss) const override { fit_with_offsets(loss); }
  double value(const Loss<float>& loss) const override { return loss_with_offsets(loss); }
  double value(const Loss<double>& loss) const override { return loss_with_offsets(loss); }

 private:
  const Kind& kind() const { return static_cast<const Kind&>(*this); }

  template <class T>
  void fit_with_offsets(Loss<T>& loss) const {
    if (!has_offsets()) return kind().fit(loss);
    // Subtracting the offsets again would leave their rounding in the links.
    const Table<T> own = std::exchange(loss.link, with_offsets(loss.link));
    const VectorD before = loss.intercepts;
    kind().fit(loss);
    for (Index k = 0; k < links(); ++k)
      loss.link.col(k) = own.col(k) + static_cast<T>(loss.intercepts[k] - before[k]);
  }

  template <class T>
  double loss_with_offsets(const Loss<T>& loss) const {
    return has_offsets() ? kind().loss(with_offsets(loss.link), loss.share)
                         : kind().loss(loss.link, loss.share);
  }
};

// What is known of a family before it has a response.
struct FamilyKind {
  std::unique_ptr<Family> (*make)(Response response);
  // Draws one sample's row of the response. `noise` is its standard deviation, if it has one.
  VectorD (*draw)(double link, double noise, const VectorD& settings, Random& random);
  // The column of the response whose values folds spread evenly, or -1.
  Index stratum_column;
};

template <class Kind>
std::unique_ptr<Family> make_family(Response response) {
  return std::make_unique<Kind>(std::move(response));
}

// Each family's file calls this once, as the library loads.
bool register_family(const std::string& name, FamilyKind kind);
const FamilyKind& find_family(const std::string& name);

}  // namespace omicsplan
