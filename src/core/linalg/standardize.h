// Centring and scaling of genes, done in double before anything is rounded to single precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/linalg/memory.h"
#include "core/linalg/sparse_view.h"
#include "core/parallel.h"

namespace omicsplan {

// A matrix that is read one column at a time, however it is stored.
struct Columns {
  Index rows, count;
  std::function<void(Index, double*)> read;
};

// `matrix` must outlive the result.
template <class Dense>
Columns columns_of(const Dense& matrix) {
  return {matrix.rows(), matrix.cols(),
          [data = matrix.data(), rows = matrix.rows()](Index j, double* out) {
            std::copy_n(data + j * rows, rows, out);
          }};
}

inline Columns columns_of(const SparseView& sparse) {
  return {sparse.rows, sparse.columns, [sparse](Index j, double* out) {
            std::fill_n(out, sparse.rows, 0.0);
            sparse.for_entries(j, 0, sparse.rows, [&](Index i, double value) { out[i] = value; });
          }};
}

struct Moments {
  double mean = 0;
  double sd = 0;  // with divisor n; zero for a constant

  double inverse_sd() const { return sd > 0 ? 1 / sd : 0; }
};

// Values that differ only by rounding count as constant.
inline bool is_constant(double mean, double sd) { return !(sd > 1e-12 * std::abs(mean)); }

// Standardises in place; a constant becomes zeros.
inline Moments standardize(Eigen::Ref<VectorD> values) {
  const double mean = values.mean();
  values.array() -= mean;
  const double sd = std::sqrt(values.squaredNorm() / static_cast<double>(values.size()));
  const Moments moments = {mean, is_constant(mean, sd) ? 0 : sd};
  values *= moments.inverse_sd();
  return moments;
}

// Every column standardised, into `result`.
template <class T>
void standardize_into(const Columns& x, std::vector<Moments>& moments,
                      Eigen::Ref<Matrix<T>> result) {
  moments.resize(x.count);
  parallel_ranges(x.count, 1 + 32768 / x.rows, [&](Index first, Index count) {
    VectorD column(x.rows);
    for (Index j = first; j < first + count; ++j) {
      x.read(j, column.data());
      moments[j] = standardize(column);
      result.col(j) = column.cast<T>();
    }
  });
}

template <class T>
Matrix<T> standardized(const Columns& x, std::vector<Moments>& moments) {
  Matrix<T> result = large_matrix<T>(x.rows, x.count);
  standardize_into<T>(x, moments, result);
  return result;
}

}  // namespace omicsplan
