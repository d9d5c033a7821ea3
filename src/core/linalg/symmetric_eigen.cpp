#include "core/linalg/symmetric_eigen.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/eigen_modules.h"
#include "core/linalg/kernels.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {
namespace {

// Turns x into v such that (I - v v') x is a multiple of the first axis, and returns the multiple.
double make_reflector(Eigen::Ref<VectorF> x) {
  const double norm = x.cast<double>().norm();
  if (norm < 1e-18) {
    x.setZero();
    return 0;
  }
  const double image = x[0] > 0 ? -norm : norm;
  const double first = x[0] - image;
  x[0] = static_cast<float>(first);
  x *= static_cast<float>(1 / std::sqrt(norm * std::abs(first)));
  return image;
}

// Householder reduction, leaving reflector k below the diagonal in column k. The update by one
// reflector and the product with the next share a pass over the matrix.
Tridiagonal reduce(MatrixF& a) {
  const Index size = a.rows();
  Tridiagonal reduced = {VectorD(size), VectorD::Zero(size)};
  VectorF v = VectorF::Zero(size), w = v, image = v;
  for (Index k = 0; k < size; ++k) {
    check_cancelled();
    const Index rest = size - k - 1;
    a.col(k).tail(rest + 1) -= v.tail(rest + 1) * w[k] + w.tail(rest + 1) * v[k];
    reduced.diagonal[k] = a(k, k);
    if (rest == 0) break;
    auto u = a.col(k).tail(rest);
    reduced.beside[k] = make_reflector(u);
    image.setZero();
    kernels<float>().update_and_multiply(&a(k + 1, k + 1), size, &v[k + 1], &w[k + 1], u.data(),
                                         &image[k + 1], rest);
    v.tail(rest) = u;
    w.tail(rest) = image.tail(rest) - (0.5F * image.tail(rest).dot(u)) * u;
  }
  return reduced;
}

// Gaussian elimination with row swaps on a tridiagonal matrix less a multiple of the identity.
class ShiftedSolver {
 public:
  ShiftedSolver(const Tridiagonal& t, double shift) : rows_(t.diagonal.size()) {
    double pivot = t.diagonal[0] - shift, next = t.beside[0];
    for (Index i = 0; i + 1 < length(rows_); ++i) {
      const double below = t.beside[i], middle = t.diagonal[i + 1] - shift, right = t.beside[i + 1];
      Row& row = rows_[i];
      const bool swapped = std::abs(below) > std::abs(pivot);
      row = swapped ? Row{inverse(below), middle, right, 0, true}
                    : Row{inverse(pivot), next, 0, 0, false};
      row.multiple = (swapped ? pivot : below) * row.inverse_pivot;
      pivot = (swapped ? next : middle) - row.multiple * row.next;
      next = swapped ? -row.multiple * right : right;
    }
    rows_.back() = {inverse(pivot), 0, 0, 0, false};
  }

  void solve(Eigen::Ref<VectorD> x) const {
    for (Index i = 0; i + 1 < x.size(); ++i) {
      if (rows_[i].swapped) std::swap(x[i], x[i + 1]);
      x[i + 1] -= rows_[i].multiple * x[i];
    }
    double next = 0, after = 0;
    for (Index i = x.size() - 1; i >= 0; --i) {
      x[i] = (x[i] - rows_[i].after * after - rows_[i].next * next) * rows_[i].inverse_pivot;
      after = std::exchange(next, x[i]);
    }
  }

 private:
  struct Row {
    double inverse_pivot, next, after, multiple;
    bool swapped;
  };

  static double inverse(double pivot) { return 1 / (std::abs(pivot) < 1e-16 ? 1e-16 : pivot); }

  std::vector<Row> rows_;
};

// Inverse iteration. In double precision it leaves vectors orthogonal enough for single, unless
// their values are all but equal. The shift stands off, so that such vectors grow alike.
MatrixD tridiagonal_vectors(const Tridiagonal& t, const VectorD& values) {
  constexpr double stand_off = 1e-13, all_but_equal = 1e-8;
  MatrixD vectors(t.diagonal.size(), values.size());
  Random random(0, {});
  for (Index j = 0, first_equal = 0; j < values.size(); ++j) {
    check_cancelled();
    while (values[first_equal] - values[j] > all_but_equal) ++first_equal;
    const ShiftedSolver solver(t, values[j] + stand_off);
    auto vector = vectors.col(j);
    std::generate_n(vector.data(), vector.size(), [&] { return random.uniform() - 0.5; });
    for (int step = 0; step < 2; ++step) {
      solver.solve(vector);
      for (Index k = first_equal; k < j; ++k) vector -= vectors.col(k).dot(vector) * vectors.col(k);
      vector.normalize();
    }
  }
  return vectors;
}

}  // namespace

SymmetricEigen::SymmetricEigen(MatrixF matrix)
    : reflectors_(std::move(matrix)),
      reduced_(reduce(reflectors_)),
      scale_(std::max({reduced_.diagonal.cwiseAbs().maxCoeff(),
                       reduced_.beside.cwiseAbs().maxCoeff(), 1e-300})) {
  reduced_.diagonal /= scale_;
  reduced_.beside /= scale_;
  unit_values_ =
      Eigen::SelfAdjointEigenSolver<MatrixD>()
          .computeFromTridiagonal(reduced_.diagonal, reduced_.beside.head(reflectors_.rows() - 1),
                                  Eigen::EigenvaluesOnly)
          .eigenvalues()
          .reverse();
}

// The reflections are undone on a strip of vectors at a time, which stays in cache.
MatrixF SymmetricEigen::leading_vectors(Index count) const {
  const Index size = reflectors_.rows();
  const MatrixD reduced_vectors = tridiagonal_vectors(reduced_, unit_values_.head(count));
  MatrixF vectors(size, count);
  parallel_ranges(count, strip_rows, [&](Index first, Index rows) {
    MatrixF strip = MatrixF::Zero(strip_rows, size);
    strip.topRows(rows) = reduced_vectors.middleCols(first, rows).transpose().cast<float>();
    for (Index k = size - 2; k >= 0; --k) {
      kernels<float>().reflect_strip(&strip(0, k + 1), &reflectors_(k + 1, k), size - k - 1);
    }
    vectors.middleCols(first, rows) = strip.topRows(rows).transpose();
  });
  return vectors;
}

}  // namespace omicsplan
