// A symmetric matrix set aside in half the memory.
#pragma once

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

class PackedSymmetric {
 public:
  explicit PackedSymmetric(Index size)
      : size_(size), memory_(4 * start(size)), values_(large_matrix<float>(start(size), 1)) {}

  Index size() const { return size_; }
  // Column j, down to the diagonal.
  auto column(Index j) { return values_.col(0).segment(start(j), j + 1); }
  auto column(Index j) const { return values_.col(0).segment(start(j), j + 1); }

  void unpack(Eigen::Ref<MatrixF> whole) const {
    parallel_ranges(size_, 256, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) {
        whole.col(j).head(j + 1) = column(j);
      }
    });
    mirror_lower(whole.transpose());
  }

 private:
  static Index start(Index j) { return j * (j + 1) / 2; }

  Index size_;
  Reservation memory_;
  MatrixF values_;
};

}  // namespace omicsplan
