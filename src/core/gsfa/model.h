// Guided sparse factor analysis (Zhou, Luo, Liang, Chen and He 2023):
//   Y = Z W' + E,  E_ij ~ N(0, psi_j);   Z = G beta + N(0, 1).
#pragma once

#include <array>

#include "core/types.h"

namespace omicsplan {

// The two parameters of a beta distribution, or the shape and scale of an inverse gamma.
using Parameters = std::array<double, 2>;

struct Priors {
  bool mixture = false;  // a narrow normal in place of the spike at zero
  Parameters guide_density, guide_variance;
  Parameters loading_density, loading_variance, spike_ratio;
  Parameters noise_variance;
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

  Index factors() const { return loadings.cols(); }
};

}  // namespace omicsplan
