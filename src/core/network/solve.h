// The graphical lasso at one penalty.
#pragma once

#include "core/network/block.h"

namespace omicsplan {

constexpr double promised_residual = 1e-3;

struct Network {
  SparseSymmetric precision;
  double rho = 0;
  double log_likelihood = 0;  // log det O - tr(S O)
  double residual = 0;
  bool certified = true;
  double log_determinant = 0;

  bool converged() const { return residual <= promised_residual; }
};

inline SparseSymmetric no_edges(Index genes) { return {VectorD::Ones(genes), {}}; }

// Of standardised genes. A constant one is correlated with nothing.
MatrixF correlations(const MatrixF& standardised);

// The penalty at which the first edge appears.
double largest_correlation(const MatrixF& s);

// The penalty on a pair is rho times the mean of its genes' weights.
Network solve_network(const MatrixF& s, double rho, const VectorD& weights,
                      const SparseSymmetric& start, const Effort& effort = {});

// The log penalty that favours hubs (Liu and Ihler 2011): the objective, and the weights of the
// next step of minorise-maximise.
double log_penalised(const Network& network);
VectorD hub_weights(const Network& network);

}  // namespace omicsplan
