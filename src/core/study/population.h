// Where a regression study's samples come from: a known model, or the rows of a real data set.
#pragma once

#include <memory>
#include <utility>

#include "core/covariance/covariance.h"
#include "core/data/design.h"
#include "core/random.h"

namespace omicsplan {

// `input` reads from `owner`, or from the population.
struct Sample {
  Input input;
  MatrixD y;
  Indices subjects{};  // from 0 up, or empty
  VectorD weights{};   // or empty
  std::shared_ptr<const void> owner{};
};

// Test rows, with their genes already multiplied by some weights.
struct Projection {
  MatrixD links, y;
};

// What names one replicate's data.
struct Draw {
  Seed seed;
  Index training_rows;
  Index test_rows;
};

struct Outcome {
  FamilyKind family;
  Index links;
};

class Population {
 public:
  Population(Outcome outcome, VectorD factors) : outcome(outcome), factors(std::move(factors)) {}
  Population(const Population&) = delete;
  Population& operator=(const Population&) = delete;
  virtual ~Population() = default;

  virtual Sample training(const Draw& draw) const = 0;
  virtual Sample test(const Draw& draw) const = 0;
  // The same test rows. A missing value is its gene's entry of `means`.
  virtual Projection projected_test(const Draw& draw, const MatrixD& weights,
                                    const VectorD& means) const = 0;

  const Outcome outcome;
  const VectorD factors;  // of the penalty, or empty
};

struct Truth {
  Outcome outcome;
  VectorD settings;  // of the family's draws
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

// The rows of a real data set. Sizes count subjects, and test rows are of other subjects.
struct Pilot {
  Input x;
  MatrixD y;
  Indices subjects;
  VectorD weights;  // or empty
};

// The training rows, and then the test rows.
std::pair<Indices, Indices> draw_rows(const Indices& subjects, const Draw& draw);

// What the pilot reads from must outlive the result.
std::unique_ptr<Population> data_population(Pilot pilot, Outcome outcome, VectorD factors);

}  // namespace omicsplan
