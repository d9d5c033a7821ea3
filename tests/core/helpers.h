#pragma once

#include <doctest.h>

#include "core/linalg/kernels.h"
#include "core/linalg/standardize.h"
#include "core/random.h"

namespace omicsplan {

// Runs `check` on two threads, once for each instruction set that the processor has.
inline void with_all_kernels(const std::function<void()>& check) {
  for (const std::string& name : supported_kernels()) {
    INFO("kernels: ", name);
    use_kernels(name);
    Job().run(2, check);
  }
}

// Standardised genes that share one factor.
inline MatrixD toy_genes(Index rows, Index genes) {
  Random random(1, {rows, genes});
  MatrixD x = random.normal_matrix(rows, genes).cast<double>();
  x.colwise() += 0.7 * random.normal_matrix(rows, 1).col(0).cast<double>();
  for (Index j = 0; j < genes; ++j) standardize(x.col(j));
  return x;
}

template <class A, class B>
double largest_gap(const A& a, const B& b) {
  return (a.template cast<double>() - b.template cast<double>()).cwiseAbs().maxCoeff();
}

}  // namespace omicsplan
