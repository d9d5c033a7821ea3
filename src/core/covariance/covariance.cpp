#include "core/covariance/covariance.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/linalg/sparse_cholesky.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

class FactorCovariance : public Covariance {
 public:
  FactorCovariance(const MatrixView<double>& loadings, VectorD own_sd)
      : loadings_(loadings), rounded_(loadings.cast<float>()), own_sd_(std::move(own_sd)) {}

  Index genes() const override { return loadings_.cols(); }
  Index latent() const override { return loadings_.rows() + own_sd_.size(); }

  MatrixF to_genes(const MatrixF& z) const override {
    MatrixF x = large_matrix<float>(z.rows(), genes());
    parallel_ranges(genes(), 192, [&](Index first, Index count) {
      const auto band = rounded_.middleCols(first, count);
      // A Cholesky root is half zeros.
      Index depth = band.rows();
      while (depth > 1 && band.row(depth - 1).isZero(0)) --depth;
      set_product(x.middleCols(first, count), z.leftCols(depth), band.topRows(depth));
    });
    for (Index j = 0; j < own_sd_.size(); ++j) {
      x.col(j) += static_cast<float>(own_sd_[j]) * z.col(rounded_.rows() + j);
    }
    return x;
  }

  MatrixD to_latent(const MatrixD& weights) const override {
    MatrixD image(latent(), weights.cols());
    set_product(image.topRows(loadings_.rows()), loadings_, weights);
    if (own_sd_.size() > 0) image.bottomRows(genes()) = own_sd_.asDiagonal() * weights;
    return image;
  }

  VectorD variances() const override {
    VectorD shared = loadings_.colwise().squaredNorm();
    if (own_sd_.size() > 0) shared += own_sd_.cwiseAbs2();
    return shared;
  }

 private:
  MatrixView<double> loadings_;
  MatrixF rounded_;
  VectorD own_sd_;
};

class BlockCovariance : public Covariance {
 public:
  BlockCovariance(Indices blocks, double correlation)
      : blocks_(std::move(blocks)),
        count_(1 + *std::max_element(blocks_.begin(), blocks_.end())),
        shared_(std::sqrt(correlation)),
        own_(std::sqrt(1 - correlation)) {}

  Index genes() const override { return length(blocks_); }
  Index latent() const override { return genes() + count_; }

  MatrixF to_genes(const MatrixF& z) const override {
    MatrixF x = large_matrix<float>(z.rows(), genes());
    for (Index j = 0; j < genes(); ++j) {
      x.col(j) = static_cast<float>(own_) * z.col(j) +
                 static_cast<float>(shared_) * z.col(genes() + blocks_[j]);
    }
    return x;
  }

  MatrixD to_latent(const MatrixD& weights) const override {
    MatrixD image = MatrixD::Zero(latent(), weights.cols());
    image.topRows(genes()) = own_ * weights;
    for (Index j = 0; j < genes(); ++j) image.row(genes() + blocks_[j]) += shared_ * weights.row(j);
    return image;
  }

  VectorD variances() const override { return VectorD::Ones(genes()); }

 private:
  Indices blocks_;
  Index count_;
  double shared_, own_;
};

// The core is drawn whole, and each gene of the head from its regression on its parents.
class PrecisionCovariance : public Covariance {
 public:
  PrecisionCovariance(const SparseSymmetric& precision, VectorD scale)
      : factor_(precision), scale_(std::move(scale)) {
    if (!factor_.definite) {
      throw std::invalid_argument("The precision matrix is not positive definite.");
    }
    const Elimination& pattern = factor_.pattern;
    slopes_ = factor_.regressions.slopes.cast<float>();
    exact_root_ = factor_.take_core_root();
    core_root_ = exact_root_.cast<float>();
    for (const Index parent : pattern.parents) parent_genes_.push_back(pattern.order[parent]);
  }

  Index genes() const override { return scale_.size(); }
  Index latent() const override { return genes(); }

  MatrixF to_genes(const MatrixF& z) const override {
    const Elimination& pattern = factor_.pattern;
    MatrixF x = large_matrix<float>(z.rows(), genes());
    parallel_ranges(pattern.core(), 384, [&](Index first, Index count) {
      const Index below = pattern.core() - first;
      const MatrixF part =
          product(z.rightCols(below), core_root_.block(first, first, below, count));
      for (Index k = 0; k < count; ++k)
        x.col(pattern.order[pattern.head + first + k]) = part.col(k);
    });
    parallel_ranges(z.rows(), 512, [&](Index top, Index rows) {
      for (Index j = pattern.head - 1; j >= 0; --j) {
        auto column = x.col(pattern.order[j]).segment(top, rows);
        column = static_cast<float>(own_sd(j)) * z.col(j).segment(top, rows);
        kernels<float>().add_columns(
            x.data() + top, x.rows(), parent_genes_.data() + pattern.starts[j],
            slopes_.data() + pattern.starts[j], pattern.parent_count(j), column.data(), rows);
      }
    });
    for (Index j = 0; j < genes(); ++j) x.col(j) *= static_cast<float>(scale_[j]);
    return x;
  }

  MatrixD to_latent(const MatrixD& weights) const override {
    const Elimination& pattern = factor_.pattern;
    MatrixD image(genes(), weights.cols());
    parallel_for(weights.cols(), [&](Index k) {
      auto column = image.col(k);
      for (Index j = 0; j < genes(); ++j) {
        column[j] = scale_[pattern.order[j]] * weights(pattern.order[j], k);
      }
      for (Index j = 0; j < pattern.head; ++j) {
        for (Index entry = pattern.starts[j]; entry < pattern.starts[j + 1]; ++entry) {
          column[pattern.parents[entry]] += factor_.regressions.slopes[entry] * column[j];
        }
        column[j] *= own_sd(j);
      }
    });
    image.bottomRows(pattern.core()) = product(exact_root_, image.bottomRows(pattern.core()));
    return image;
  }

  VectorD variances() const override {
    const VectorD by_position = marginal_variances(factor_.pattern, factor_.regressions,
                                                   inverse_from_inverse_factor(exact_root_));
    VectorD by_gene = scale_.cwiseAbs2();
    for (Index j = 0; j < genes(); ++j) by_gene[j] *= by_position[factor_.pattern.position[j]];
    return by_gene;
  }

 private:
  double own_sd(Index j) const { return std::sqrt(factor_.regressions.variances[j]); }

  SparseCholesky factor_;
  VectorD scale_;
  VectorF slopes_;
  MatrixD exact_root_;
  MatrixF core_root_;
  Indices parent_genes_;
};

}  // namespace

MatrixF Covariance::times(const MatrixD& weights) const {
  return to_genes(to_latent(weights).transpose().cast<float>()).transpose();
}

Eigenpairs Covariance::spectrum(Index count) const {
  return leading_eigenpairs([this](const MatrixF& block) { return times(block.cast<double>()); },
                            genes(), count, 12);
}

std::unique_ptr<Covariance> factor_covariance(const MatrixView<double>& loadings, VectorD own_sd) {
  return std::make_unique<FactorCovariance>(loadings, std::move(own_sd));
}

std::unique_ptr<Covariance> block_covariance(Indices block_of_gene, double correlation) {
  return std::make_unique<BlockCovariance>(std::move(block_of_gene), correlation);
}

std::unique_ptr<Covariance> precision_covariance(const SparseSymmetric& precision, VectorD scale) {
  return std::make_unique<PrecisionCovariance>(precision, std::move(scale));
}

}  // namespace omicsplan
