// Threaded matrix products on the kernels. Operands are Eigen matrices, blocks or transposes.
#pragma once

#include "core/linalg/kernels.h"
#include "core/linalg/memory.h"
#include "core/types.h"

namespace omicsplan {

template <class T>
void strided_product(Strided<const T> a, Strided<const T> b, Strided<T> c, T scale,
                     bool accumulate);

// The lower triangle of c += scale * a a'. Some entries above the diagonal are updated too.
template <class T>
void strided_lower_update(Strided<const T> a, Strided<T> c, T scale);

// Copies the lower triangle of a square matrix over the upper.
template <class T>
void strided_mirror(Strided<T> c);

template <class In>
Strided<const typename In::Scalar> read_view(const In& in) {
  return {in.data(), in.rows(), in.cols(), in.rowStride(), in.colStride()};
}

template <class Out>
Strided<typename Out::Scalar> write_view(Out& out) {
  return {out.data(), out.rows(), out.cols(), out.rowStride(), out.colStride()};
}

template <class Out, class A, class B>
void set_product(Out&& out, const A& a, const B& b, typename A::Scalar scale = 1) {
  strided_product(read_view(a), read_view(b), write_view(out), scale, false);
}

template <class Out, class A, class B>
void add_product(Out&& out, const A& a, const B& b, typename A::Scalar scale = 1) {
  strided_product(read_view(a), read_view(b), write_view(out), scale, true);
}

template <class A, class B>
Matrix<typename A::Scalar> product(const A& a, const B& b, typename A::Scalar scale = 1) {
  auto out = large_matrix<typename A::Scalar>(a.rows(), b.cols());
  set_product(out, a, b, scale);
  return out;
}

template <class Out, class A>
void add_lower_outer(Out&& out, const A& a, typename A::Scalar scale = 1) {
  strided_lower_update(read_view(a), write_view(out), scale);
}

template <class Out>
void mirror_lower(Out&& out) {
  strided_mirror(write_view(out));
}

// scale * a' a, exactly symmetric.
template <class A>
Matrix<typename A::Scalar> gram(const A& a, typename A::Scalar scale = 1) {
  auto out = large_matrix<typename A::Scalar>(a.cols(), a.cols());
  out.setZero();
  add_lower_outer(out, a.transpose(), scale);
  mirror_lower(out);
  return out;
}

// A linear combination of a few columns of a matrix.
template <class T>
struct Combination {
  Indices which;
  std::vector<T> weights;

  void clear() {
    which.clear();
    weights.clear();
  }
  void add(Index column, T weight) {
    which.push_back(column);
    weights.push_back(weight);
  }
  // out += the combination of the first `size` rows of a matrix whose columns are `step` apart.
  void apply(const T* matrix, Index step, T* out, Index size) const {
    kernels<T>().add_columns(matrix, step, which.data(), weights.data(), length(which), out, size);
  }
};

// out += matrix * weights, for weights that are mostly zero.
inline void add_sparse_product(const MatrixF& matrix, const VectorF& weights, float* out) {
  Combination<float> nonzero;
  for (Index k = 0; k < weights.size(); ++k) {
    if (weights[k] != 0) nonzero.add(k, weights[k]);
  }
  nonzero.apply(matrix.data(), matrix.rows(), out, matrix.rows());
}

}  // namespace omicsplan
