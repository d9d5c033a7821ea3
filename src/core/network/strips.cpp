#include "core/network/strips.h"

#include <algorithm>

#include "core/parallel.h"

namespace omicsplan {
namespace {
using Piece = Eigen::Matrix<float, strip_rows, 1>;
}

Strips::Strips(Index size)
    : size_(size),
      count_(divide_up(size, strip_rows)),
      memory_(4 * padded_rows() * size),
      values_(large_matrix<float>(strip_rows, count_ * size)) {}

Strips::Strips(const PackedSymmetric& packed) : Strips(packed.size()) {
  values_.rightCols(size_).setZero();
  parallel_ranges(size_, strip_rows, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      const auto column = packed.column(j);
      for (Index i = 0; i <= j; ++i) *at(i, j) = *at(j, i) = column[i];
    }
  });
}

void Strips::pack(PackedSymmetric& packed) const {
  parallel_ranges(size_, strip_rows, [&](Index first, Index count) {
    VectorF column(padded_rows());
    for (Index j = first; j < first + count; ++j) {
      read_column(j, column.data());
      packed.column(j) = column.head(j + 1);
    }
  });
}

void Strips::read_column(Index j, float* out) const {
  for (Index top = 0; top < size_; top += strip_rows)
    Piece::Map(out + top) = Piece::Map(at(top, j));
}

void Strips::write_column(Index j, const float* in) {
  for (Index top = 0; top < size_; top += strip_rows) Piece::Map(at(top, j)) = Piece::Map(in + top);
}

void Strips::write_cross(const Indices& which, const MatrixF& columns) {
  parallel_ranges(length(which), 16, [&](Index first, Index count) {
    for (Index k = first; k < first + count; ++k) write_column(which[k], columns.col(k).data());
  });
  parallel_ranges(size_, 128, [&](Index left, Index count) {
    for (Index k = 0; k < length(which); ++k) {
      float* row = at(which[k], left);
      const float* from = columns.col(k).data() + left;
      for (Index j = 0; j < count; ++j) row[j * strip_rows] = from[j];
    }
  });
}

void Strips::write_square(const Indices& which, const MatrixF& columns) {
  parallel_ranges(length(which), 16, [&](Index first, Index count) {
    for (Index b = first; b < first + count; ++b) {
      for (Index a = 0; a < length(which); ++a) {
        *at(which[a], which[b]) = (columns(which[a], b) + columns(which[b], a)) / 2;
      }
    }
  });
}

void Strips::gather(const std::vector<Submatrix>& submatrices) const {
  parallel_ranges(size_, strip_rows, [&](Index top, Index rows) {
    for (const auto& [which, out] : submatrices) {
      const Index count = length(*which), step = padded(count);
      const Index* own = which->data();
      for (Index b = std::lower_bound(own, own + count, top) - own;
           b < count && own[b] < top + rows; ++b) {
        const float* row = at(own[b], 0);
        for (Index a = b; a < count; ++a) out[a + b * step] = row[own[a] * strip_rows];
      }
    }
  });
}

void Strips::multiply_strip(const std::vector<Product>& products, Index strip) const {
  const Index top = strip * strip_rows;
  for (const auto& [columns, out] : products) {
    kernels<float>().combine_strip(at(top, 0), columns->which.data(), columns->weights.data(),
                                   length(columns->which), out + top);
  }
}

void Strips::multiply(const std::vector<Product>& products) const {
  parallel_for(count_, [&](Index strip) { multiply_strip(products, strip); });
}

void Strips::multiply_rows(const std::vector<Product>& products, const Indices& rows) const {
  Indices strips;
  strips.reserve(rows.size());
  for (const Index row : rows) strips.push_back(row / strip_rows);
  strips.erase(std::unique(strips.begin(), strips.end()), strips.end());
  parallel_for(length(strips), [&](Index k) { multiply_strip(products, strips[k]); });
}

}  // namespace omicsplan
