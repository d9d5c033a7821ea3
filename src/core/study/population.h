// Where a regression study's samples come from: a known model, or the rows of a real data set.
#pragma once

#include <memory>

#include "core/covariance/covariance.h"
#include "core/penalized/design.h"
#include "core/random.h"

namespace omicsplan {

struct Sample {
  MatrixF x;
  VectorD y;
};

// What names one replicate's data.
struct Draw {
  Seed seed;
  Index training_rows;
  Index test_rows;
};

class Population {
 public:
  explicit Population(Family family) : family(family) {}
  Population(const Population&) = delete;
  Population& operator=(const Population&) = delete;
  virtual ~Population() = default;

  virtual Sample training(const Draw& draw) const = 0;
  virtual Sample test(const Draw& draw) const = 0;
  // The same test rows, with x already multiplied by `weights`.
  virtual Sample projected_test(const Draw& draw, const MatrixD& weights) const = 0;

  const Family family;
};

struct Truth {
  Family family = Family::gaussian;
  VectorD beta;
  double intercept = 0;
  double sigma = 1;
  // Departures from the baseline; see regression_model() in R.
  double unequal_variance = 0;
  double nonlinearity = 0;
  double measurement_error = 0;
  double test_shift = 0;
};

std::unique_ptr<Population> model_population(std::unique_ptr<Covariance> covariance, Truth truth);

// Test rows are drawn from those not used for training. `x` must outlive the result.
std::unique_ptr<Population> data_population(const MatrixView<double>& x, VectorD y, Family family);

}  // namespace omicsplan
