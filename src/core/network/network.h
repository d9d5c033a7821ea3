// The graphical lasso along a path of penalties, and its scale-free reweighting.
#pragma once

#include "core/network/resampling.h"

namespace omicsplan {

struct NetworkOptions {
  std::vector<double> rhos;  // decreasing; empty for a grid that adapts to the data
  Index reweightings = 0;
  double gamma = 0.5;        // of the extended BIC
  bool by_held_out = false;  // if so, neither `rhos` nor `gamma` is used
  Index splits = 0;          // for the edges' stability
  Seed seed = 0;
};

struct PathPoint {
  double rho;
  Index edges;
  double ebic;
  double residual;
};

struct NetworkFit {
  std::vector<Moments> moments;
  std::vector<HeldOutPoint> held_out;
  std::vector<PathPoint> path;
  bool too_dense = false;  // whether that is why the default grid stopped
  Network plain;           // at the least extended BIC
  Network reweighted;      // the same if there was no reweighting
  bool cut_short = false;  // whether a reweighting was dropped, as it did not converge
  // The log-penalised objective of the plain fit, and after each reweighting.
  std::vector<double> objectives;
  std::vector<double> stability;  // of each reweighted edge
};

NetworkFit fit_network(const Columns& x, const NetworkOptions& options);

}  // namespace omicsplan
