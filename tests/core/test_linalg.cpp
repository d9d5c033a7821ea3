#include <array>
#include <cmath>

#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/linalg/symmetric_eigen.h"
#include "helpers.h"

using namespace omicsplan;

TEST_CASE("the build has the kernels that its system should") {
#ifdef __x86_64__
  CHECK((supported_kernels().size() > 1) == (__builtin_cpu_supports("avx2") != 0));
#else
  CHECK(supported_kernels().size() == 1);
#endif
}

TEST_CASE("products of any shape equal those of plain loops") {
  with_all_kernels([] {
    for (const auto& [rows, depth, columns] :
         {std::array<Index, 3>{1, 1, 1}, {3, 70, 17}, {49, 5, 2}, {200, 300, 401}}) {
      Random random(2, {rows});
      const MatrixF a = random.normal_matrix(rows, depth), b = random.normal_matrix(columns, depth);
      const MatrixD left = a.cast<double>(), right = b.transpose().cast<double>();
      const MatrixD expected = left.lazyProduct(right);
      CHECK(largest_gap(product(a, b.transpose()), expected) < 2e-4);
      CHECK(largest_gap(product(left, right), expected) < 1e-12);
    }
  });
}

TEST_CASE("an inverse undoes its matrix, and eigenvectors are only stretched") {
  with_all_kernels([] {
    const MatrixD matrix = gram(toy_genes(300, 150), 1.0 / 300);
    MatrixD root = matrix;
    REQUIRE(factor_cholesky(root));
    invert_lower(root);
    CHECK(largest_gap(matrix.lazyProduct(inverse_from_inverse_factor(root)),
                      MatrixD::Identity(150, 150)) < 1e-10);

    const SymmetricEigen eigen(matrix.cast<float>());
    const MatrixD vectors = eigen.leading_vectors(70).cast<double>();
    CHECK(largest_gap(matrix.lazyProduct(vectors), vectors * eigen.values().head(70).asDiagonal()) <
          1e-4);
    CHECK(largest_gap(gram(vectors), MatrixD::Identity(70, 70)) < 1e-4);
  });
}

TEST_CASE("a mixture's normal is picked with its exact chance") {
  constexpr Index draws = 1600;
  const std::array<float, 3> weights = {0.7F, 0.2F, 0.1F}, variances = {0, 0.5F, 9};
  with_all_kernels([&] {
    for (const float value : {0.0F, 1.3F, 2.5F, 400.0F}) {
      const VectorF values = VectorF::Constant(draws, value), own = VectorF::Constant(draws, 0.3F);
      VectorF picked = VectorF::LinSpaced(draws, 0.5F / draws, 1 - 0.5F / draws);
      pick_normals({3, weights.data(), variances.data(), draws, values.data(), own.data()},
                   picked.data());
      Eigen::Array3d logs;
      for (int k = 0; k < 3; ++k) {
        const double variance = 0.3 + variances[k];
        logs[k] = std::log(weights[k]) - std::log(variance) / 2 - value * value / (2 * variance);
      }
      const Eigen::Array3d odds = (logs - logs.maxCoeff()).exp();
      for (int k = 0; k < 3; ++k) {
        const auto count = static_cast<double>((picked.array() == static_cast<float>(k)).count());
        CHECK(std::abs(count - draws * odds[k] / odds.sum()) < 1.1);
      }
    }
  });
}

TEST_CASE("random streams have their moments, and are those of Linux on x86-64") {
  Random random(7, {1, 2});
  CHECK(random() == 3985555262228680064ULL);
  CHECK(random.normal() == doctest::Approx(-2.12190852331226).epsilon(1e-12));
  const MatrixD normals = random.normal_matrix(100000, 1).cast<double>();
  CHECK(std::abs(normals.mean()) < 0.012);
  CHECK(std::abs(normals.cwiseAbs2().mean() - 1) < 0.02);
  VectorF uniforms(100001);
  random.fill_uniform(uniforms.data(), uniforms.size());
  CHECK(std::abs(uniforms.cast<double>().cwiseAbs2().mean() - 1.0 / 3) < 0.004);
}

TEST_CASE("cancelling a job, or passing its budget, stops its threads with an exception") {
  Job job;
  job.budget = 100;
  const auto reserve = [] { parallel_for(50, [](Index i) { const Reservation memory(10 * i); }); };
  CHECK_THROWS_AS(job.run(2, reserve), OverBudget);
  job.cancelled = true;
  CHECK_THROWS_AS(job.run(2, reserve), Cancelled);
}
