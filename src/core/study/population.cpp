#include "core/study/population.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

enum Part : Index { training_part, test_part };
enum Stream : Index { latent_stream, measurement_stream, noise_stream };

// A matrix of standard normals in which each band of columns has its own stream, so that it can be
// multiplied without being held.
class Normals {
 public:
  Normals(Seed seed, Stream stream, Index rows) : seed_(derive_seed(seed, {stream})), rows_(rows) {}

  MatrixF matrix(Index columns) const {
    MatrixF z = large_matrix<float>(rows_, columns);
    parallel_ranges(columns, band, [&](Index first, Index count) {
      Random(seed_, {first}).fill_normal(&z(0, first), rows_ * count);
    });
    return z;
  }

  MatrixF times(const MatrixF& weights) const {
    MatrixF total = MatrixF::Zero(rows_, weights.cols());
    for (Index first = 0; first < weights.rows(); first += band) {
      const auto part = weights.middleRows(first, std::min(band, weights.rows() - first));
      if (part.isZero(0)) continue;
      add_product(total, Random(seed_, {first}).normal_matrix(rows_, part.rows()), part);
    }
    return total;
  }

 private:
  static constexpr Index band = 64;
  Seed seed_;
  Index rows_;
};

class ModelPopulation : public Population {
 public:
  ModelPopulation(std::unique_ptr<Covariance> covariance, Truth truth)
      : Population(truth.family),
        covariance_(std::move(covariance)),
        truth_(std::move(truth)),
        latent_beta_(covariance_->to_latent(truth_.beta).cast<float>()),
        gene_sd_(VectorD::Zero(covariance_->genes())) {
    if (truth_.measurement_error > 0 || truth_.test_shift != 0) {
      gene_sd_ = covariance_->variances().cwiseSqrt();
    }
  }

  Sample training(const Draw& draw) const override {
    return sample(derive_seed(draw.seed, {training_part}), draw.training_rows, 0);
  }

  Sample test(const Draw& draw) const override {
    return sample(derive_seed(draw.seed, {test_part}), draw.test_rows, truth_.test_shift);
  }

  // (Z A) B = Z (A B), so test genes need not be formed.
  Sample projected_test(const Draw& draw, const MatrixD& weights) const override {
    const Seed seed = derive_seed(draw.seed, {test_part});
    MatrixF latent(covariance_->latent(), weights.cols() + 1);
    latent << covariance_->to_latent(weights).cast<float>(), latent_beta_;
    const MatrixF all = Normals(seed, latent_stream, draw.test_rows).times(latent);
    const MatrixF scaled = (gene_sd_.asDiagonal() * weights).cast<float>();
    MatrixF x = all.leftCols(weights.cols());
    x += Normals(seed, measurement_stream, draw.test_rows).times(error_sd() * scaled);
    x.rowwise() += static_cast<float>(truth_.test_shift) * scaled.colwise().sum();
    return {std::move(x), trait(seed, all.rightCols(1), truth_.test_shift)};
  }

 private:
  float error_sd() const { return static_cast<float>(std::sqrt(truth_.measurement_error)); }

  Sample sample(Seed seed, Index rows, double shift) const {
    const MatrixF z = Normals(seed, latent_stream, rows).matrix(covariance_->latent());
    Sample drawn = {covariance_->to_genes(z), trait(seed, product(z, latent_beta_), shift)};
    const VectorF sd = gene_sd_.cast<float>();
    if (error_sd() > 0) {
      drawn.x += Normals(seed, measurement_stream, rows).matrix(sd.size()) *
                 (error_sd() * sd).asDiagonal();
    }
    if (shift != 0) drawn.x.rowwise() += static_cast<float>(shift) * sd.transpose();
    return drawn;
  }

  VectorD trait(Seed seed, const MatrixF& centred_signal, double shift) const {
    const double signal_sd = latent_beta_.cast<double>().norm();
    const double shifted = shift * gene_sd_.dot(truth_.beta);
    Random random(seed, {noise_stream});
    VectorD y(centred_signal.rows());
    for (Index i = 0; i < y.size(); ++i) {
      const double signal = centred_signal(i, 0) + shifted;
      const double square = signal_sd > 0 ? std::pow(signal / signal_sd, 2) : 1;
      const double link =
          truth_.intercept + signal + signal_sd * std::sqrt(truth_.nonlinearity / 2) * (square - 1);
      const double spread = (1 + truth_.unequal_variance * square) / (1 + truth_.unequal_variance);
      y[i] = family == Family::binomial
                 ? static_cast<double>(random.bernoulli(1 / (1 + std::exp(-link))))
                 : link + truth_.sigma * std::sqrt(spread) * random.normal();
    }
    return y;
  }

  std::unique_ptr<Covariance> covariance_;
  Truth truth_;
  MatrixF latent_beta_;
  VectorD gene_sd_;
};

// `x` arrives standardised, so single precision loses nothing that matters.
class DataPopulation : public Population {
 public:
  DataPopulation(const MatrixView<double>& x, VectorD y, Family family)
      : Population(family), x_(x), y_(std::move(y)) {}

  Sample training(const Draw& draw) const override { return rows(draw, 0, draw.training_rows); }

  Sample test(const Draw& draw) const override {
    return rows(draw, draw.training_rows, std::min(draw.test_rows, y_.size() - draw.training_rows));
  }

  Sample projected_test(const Draw& draw, const MatrixD& weights) const override {
    const Sample held = test(draw);
    return {product(held.x, MatrixF(weights.cast<float>())), held.y};
  }

 private:
  Sample rows(const Draw& draw, Index first, Index count) const {
    const Indices order = Random(draw.seed, {}).permutation(y_.size());
    Sample drawn = {large_matrix<float>(count, x_.cols()), VectorD(count)};
    for (Index i = 0; i < count; ++i) drawn.y[i] = y_[order[first + i]];
    for (Index j = 0; j < x_.cols(); ++j) {
      for (Index i = 0; i < count; ++i) drawn.x(i, j) = static_cast<float>(x_(order[first + i], j));
    }
    return drawn;
  }

  MatrixView<double> x_;
  VectorD y_;
};

}  // namespace

std::unique_ptr<Population> model_population(std::unique_ptr<Covariance> covariance, Truth truth) {
  return std::make_unique<ModelPopulation>(std::move(covariance), std::move(truth));
}

std::unique_ptr<Population> data_population(const MatrixView<double>& x, VectorD y, Family family) {
  return std::make_unique<DataPopulation>(x, std::move(y), family);
}

}  // namespace omicsplan
