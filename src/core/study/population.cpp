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
      : Population(truth.outcome, {}),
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
  Projection projected_test(const Draw& draw, const MatrixD& weights,
                            const VectorD& /*means*/) const override {
    const Seed seed = derive_seed(draw.seed, {test_part});
    MatrixF latent(covariance_->latent(), weights.cols() + 1);
    latent << covariance_->to_latent(weights).cast<float>(), latent_beta_;
    const MatrixF all = Normals(seed, latent_stream, draw.test_rows).times(latent);
    const MatrixF scaled = (gene_sd_.asDiagonal() * weights).cast<float>();
    MatrixF x = all.leftCols(weights.cols());
    x += Normals(seed, measurement_stream, draw.test_rows).times(error_sd() * scaled);
    x.rowwise() += static_cast<float>(truth_.test_shift) * scaled.colwise().sum();
    return {x.cast<double>(), trait(seed, all.rightCols(1), truth_.test_shift)};
  }

 private:
  float error_sd() const { return static_cast<float>(std::sqrt(truth_.measurement_error)); }

  Sample sample(Seed seed, Index rows, double shift) const {
    const MatrixF z = Normals(seed, latent_stream, rows).matrix(covariance_->latent());
    const auto genes = std::make_shared<MatrixF>(covariance_->to_genes(z));
    const VectorF sd = gene_sd_.cast<float>();
    if (error_sd() > 0) {
      *genes += Normals(seed, measurement_stream, rows).matrix(sd.size()) *
                (error_sd() * sd).asDiagonal();
    }
    if (shift != 0) genes->rowwise() += static_cast<float>(shift) * sd.transpose();
    return {{columns_of(*genes)}, trait(seed, product(z, latent_beta_), shift), {}, {}, genes};
  }

  MatrixD trait(Seed seed, const MatrixF& centred_signal, double shift) const {
    const double signal_sd = latent_beta_.cast<double>().norm();
    const double shifted = shift * gene_sd_.dot(truth_.beta);
    Random random(seed, {noise_stream});
    MatrixD y;
    for (Index i = 0; i < centred_signal.rows(); ++i) {
      const double signal = centred_signal(i, 0) + shifted;
      const double square = signal_sd > 0 ? std::pow(signal / signal_sd, 2) : 1;
      const double link =
          truth_.intercept + signal + signal_sd * std::sqrt(truth_.nonlinearity / 2) * (square - 1);
      const double spread = (1 + truth_.unequal_variance * square) / (1 + truth_.unequal_variance);
      const VectorD row =
          outcome.family.draw(link, truth_.sigma * std::sqrt(spread), truth_.settings, random);
      if (i == 0) y.resize(centred_signal.rows(), row.size());
      y.row(i) = row;
    }
    return y;
  }

  std::unique_ptr<Covariance> covariance_;
  Truth truth_;
  MatrixF latent_beta_;
  VectorD gene_sd_;
};

}  // namespace

std::unique_ptr<Population> model_population(std::unique_ptr<Covariance> covariance, Truth truth) {
  return std::make_unique<ModelPopulation>(std::move(covariance), std::move(truth));
}

}  // namespace omicsplan
