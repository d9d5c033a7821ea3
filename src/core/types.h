// The matrix types of the core. Samples are rows, and storage is by column, as in R.
#pragma once

#include <vector>

#include "core/eigen.h"

namespace omicsplan {

using Index = Eigen::Index;
using Indices = std::vector<Index>;

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using MatrixView = Eigen::Map<const Matrix<T>>;

using MatrixF = Matrix<float>;
using MatrixD = Matrix<double>;
using VectorF = Vector<float>;
using VectorD = Vector<double>;

template <class Container>
Index length(const Container& items) {
  return static_cast<Index>(items.size());
}

inline Index divide_up(Index count, Index step) { return (count + step - 1) / step; }

// Columns of this many floats fill whole cache lines.
inline Index padded(Index count) { return divide_up(count, 16) * 16; }

}  // namespace omicsplan
