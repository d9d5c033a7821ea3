// The l1-penalised quadratic that lies inside the lasso, logistic and network solvers:
//   minimise  b' H b / 2 - c' b + sum of l1[j] |b[j]| + sum of l2[j] b[j]^2 / 2.
#pragma once

#include <cmath>

#include "core/linalg/products.h"
#include "core/types.h"

namespace omicsplan {

// A matrix Z with H = Z'Z, which is smaller than H when it is sparse or far wider than it is tall.
// It holds one image, a combination of its columns.
class Root {
 public:
  Root() = default;
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;
  virtual ~Root() = default;

  virtual void clear() = 0;
  virtual void add(Index column, float weight) = 0;
  // Of a column with the image.
  virtual float dot(Index column) const = 0;
};

// H itself, unless there is a root.
struct Curvature {
  const float* matrix;
  Index step;  // between columns, which are padded with finite values to this length
  Index size;
  const float* diagonal;
  Root* root = nullptr;
};

struct QuadraticProblem {
  Curvature curvature;
  const float *l1, *l2;
  double* beta;     // updated
  float* gradient;  // c - H beta, kept in step with beta; padded to whole cache lines
};

// How far one coordinate is from its optimality condition.
inline double violation(double beta, double gradient, double l1, double l2) {
  const double pull = gradient - l2 * beta;
  return beta == 0 ? std::abs(pull) - l1 : std::abs(pull - std::copysign(l1, beta));
}

double worst_violation(const QuadraticProblem& problem);

// Coordinate descent finds which coefficients are nonzero, and conjugate gradients on those deal
// with the correlation that makes coordinate descent crawl. An object holds only scratch space.
class QuadraticSolver {
 public:
  // Returns whether every condition came within `tolerance`.
  bool solve(const QuadraticProblem& problem, double tolerance, int most_cycles = 1000);

  // Moves the nonzero coefficients along `direction` if that lowers the objective.
  void try_direction(const QuadraticProblem& problem, const VectorF& direction);

 private:
  void prepare(const QuadraticProblem& problem);
  double sweep();
  void sweep_root(double tolerance);
  void find_support();
  void multiply(const Combination<float>& vector, VectorF& image);
  void conjugate_gradients(double target, int most_steps);
  void take_step();

  QuadraticProblem problem_{};
  Combination<float> search_, clipped_;
  VectorF step_, step_image_, image_, residual_, preconditioner_, ridge_, search_image_;
};

}  // namespace omicsplan
