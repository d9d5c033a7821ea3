// The graphical lasso along a path of penalties, and its scale-free reweighting.
#pragma once

#include "core/linalg/elimination.h"
#include "core/linalg/standardize.h"

namespace omicsplan {

struct NetworkOptions {
  std::vector<double> rhos;  // decreasing; empty for a grid that adapts to the data
  Index reweightings = 0;
  double gamma = 0.5;  // of the extended BIC
};

constexpr double promised_residual = 1e-3;

struct Network {
  SparseSymmetric precision;
  double rho = 0;
  double log_likelihood = 0;  // log det O - tr(S O)
  double residual = 0;
  bool certified = true;

  bool converged() const { return residual <= promised_residual; }
};

struct PathPoint {
  double rho;
  Index edges;
  double ebic;
  double residual;
};

struct NetworkFit {
  std::vector<Moments> moments;
  std::vector<PathPoint> path;
  bool too_dense = false;  // whether that is why the default grid stopped
  Network plain;           // at the least extended BIC
  Network reweighted;      // the same if there was no reweighting
  bool cut_short = false;  // whether a reweighting was dropped, as it did not converge
  // The log-penalised objective of the plain fit, and after each reweighting.
  std::vector<double> objectives;
};

NetworkFit fit_network(const Columns& x, const NetworkOptions& options);

}  // namespace omicsplan
