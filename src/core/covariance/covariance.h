// Gene covariances that keep their structure. Each is a linear map A from independent standard
// normals to genes, so that the covariance is A'A and no matrix of all pairs is ever formed.
#pragma once

#include <memory>

#include "core/linalg/eigenpairs.h"
#include "core/linalg/elimination.h"

namespace omicsplan {

class Covariance {
 public:
  Covariance() = default;
  Covariance(const Covariance&) = delete;
  Covariance& operator=(const Covariance&) = delete;
  virtual ~Covariance() = default;

  virtual Index genes() const = 0;
  virtual Index latent() const = 0;
  // Z A, for rows of latent values.
  virtual MatrixF to_genes(const MatrixF& z) const = 0;
  // A B, for columns of gene weights.
  virtual MatrixD to_latent(const MatrixD& weights) const = 0;
  virtual VectorD variances() const = 0;

  // The covariance matrix times columns of gene weights.
  MatrixF times(const MatrixD& weights) const;
  Eigenpairs spectrum(Index count) const;
};

// L'L plus a diagonal, which may be empty. `loadings` must outlive the result.
std::unique_ptr<Covariance> factor_covariance(const MatrixView<double>& loadings, VectorD own_sd);

// Unit variances, and one correlation within each block.
std::unique_ptr<Covariance> block_covariance(Indices block_of_gene, double correlation);

// The inverse of `precision`, with each gene then multiplied by its `scale`.
std::unique_ptr<Covariance> precision_covariance(const SparseSymmetric& precision, VectorD scale);

}  // namespace omicsplan
