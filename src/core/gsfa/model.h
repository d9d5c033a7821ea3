// Guided sparse factor analysis (Zhou, Luo, Liang, Chen and He 2023):
//   Y = Z W' + E,  E_ij ~ N(0, psi_j);   Z = G beta + N(0, 1).
// With direct effects D, and terms U and drift that move a guide's cells for no reason:
//   Y = Z W' + G (D + U) + E;   Z = G (beta + drift) + N(0, 1).
#pragma once

#include <array>
#include <cstdint>

#include "core/types.h"

namespace omicsplan {

// The two parameters of a beta distribution, or the shape and scale of an inverse gamma.
using Parameters = std::array<double, 2>;

struct Priors {
  bool mixture = false;  // a narrow normal in place of the spike at zero
  Parameters guide_density, guide_variance;
  Parameters loading_density, loading_variance, spike_ratio;
  Parameters noise_variance;
  // The grid of normals for a direct effect, from 0 up, and the Dirichlet prior of their weights.
  VectorD direct_variances, direct_weights;
};

// Only a target has beta and D. A free term, such as the constant, may have any mean.
enum class Role { target, control, free };

// The fixed normal priors of U and the drift.
struct Nuisance {
  std::vector<Role> roles;   // of each term
  MatrixF means, variances;  // of U, genes by terms
  VectorD drift_variances;   // of each term
};

// Everything in a draw but Z, which each iteration draws first.
struct ChainState {
  MatrixD beta;              // terms of G by factors
  VectorD guide_density;     // p_m
  VectorD guide_variance;    // d_m
  MatrixF loadings;          // W, genes by factors
  MatrixF included;          // F, as 0 and 1
  VectorD loading_density;   // pi_k
  VectorD loading_variance;  // s_k
  VectorD spike_ratio;       // c_k
  VectorF noise_variance;    // psi_j
  Index iterations = 0;      // done so far
  // These are empty in the published model.
  MatrixD drift{};               // terms by factors
  MatrixF direct{};              // D, genes by terms
  MatrixF offsets{};             // D + U
  Matrix<std::uint8_t> sizes{};  // which normal of the grid each entry of D is from
  MatrixD size_weights{};        // normals by terms

  Index factors() const { return loadings.cols(); }
};

}  // namespace omicsplan
