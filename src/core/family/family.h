// A kind of trait. It owns the response and the weights, and nothing else asks what kind it is.
#pragma once

#include <memory>
#include <string>

#include "core/random.h"

namespace omicsplan {

template <class T>
using Column = Eigen::Array<T, Eigen::Dynamic, 1>;
template <class T>
using Table = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic>;

struct Response {
  MatrixD values;   // a row for each sample: a number, a class from 0 up, or a time and an event
  VectorD weights;  // their mean is 1
  Index links = 1;  // how many linear predictors a sample has
};

// The loss on one training set, at one set of links. Rows are padded, and there is a column for
// each link.
template <class T>
struct Loss {
  Column<T> share;    // each row's part of the training set's weight, and zero on the others
  Table<T> link;      // of every row, held out or not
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
  explicit Family(Response response) : response_(std::move(response)) {}
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  virtual ~Family() = default;

  Index links() const { return response_.links; }
  const Units& units() const { return units_; }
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
  virtual double held_out_deviance(const Table<float>& link, Index first, Index count) const = 0;

 protected:
  Response response_;
  Units units_;
};

// Gives both precisions from a family's templates `fit` and `loss`.
template <class Kind>
class FamilyOf : public Family {
 public:
  using Family::Family;
  void evaluate(Loss<float>& loss) const override { kind().fit(loss); }
  void evaluate(Loss<double>& loss) const override { kind().fit(loss); }
  double value(const Loss<float>& loss) const override { return kind().loss(loss); }
  double value(const Loss<double>& loss) const override { return kind().loss(loss); }

 protected:
  const Kind& kind() const { return static_cast<const Kind&>(*this); }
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
