#pragma once

#include <cstddef>

#include "core/types.h"

namespace omicsplan {

void prefer_huge_pages(void* data, std::size_t bytes);

// An uninitialised matrix that may be large. Faulting in 4 kB pages takes longer than most passes
// over it, so it asks for huge ones.
template <class T>
Matrix<T> large_matrix(Index rows, Index columns) {
  Matrix<T> matrix(rows, columns);
  prefer_huge_pages(matrix.data(), sizeof(T) * matrix.size());
  return matrix;
}

}  // namespace omicsplan
