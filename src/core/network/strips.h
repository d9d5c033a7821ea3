// A dense symmetric matrix, stored as strips of a few rows.
//
// A gene's neighbours are scattered over a matrix that no cache holds. A strip does fit, so the
// work of many genes is done together, a strip at a time, and memory is read once for them all.
#pragma once

#include "core/linalg/packed_symmetric.h"
#include "core/linalg/products.h"

namespace omicsplan {

class Strips {
 public:
  // The rows and columns `which`, in rising order, for a matrix with columns of padded length.
  struct Submatrix {
    const Indices* which;
    float* out;
  };
  struct Product {
    const Combination<float>* columns;
    float* out;
  };

  explicit Strips(Index size);
  explicit Strips(const PackedSymmetric& packed);

  // Columns are read and written at this length, with zeros past the matrix's size.
  Index padded_rows() const { return count_ * strip_rows; }

  float operator()(Index i, Index j) const { return *at(i, j); }
  void read_column(Index j, float* out) const;
  // Leaves the matrix symmetric only if every column is written.
  void write_column(Index j, const float* in);
  // Sets the columns `which`, and the same rows. Where they cross, the rows hold.
  void write_cross(const Indices& which, const MatrixF& columns);
  // Sets only where they cross, to the mean of what the columns and the rows would give.
  void write_square(const Indices& which, const MatrixF& columns);

  // Fills the lower triangles.
  void gather(const std::vector<Submatrix>& submatrices) const;
  void multiply(const std::vector<Product>& products) const;
  // Fills only the strips that hold some `rows`, which are in rising order.
  void multiply_rows(const std::vector<Product>& products, const Indices& rows) const;

  void pack(PackedSymmetric& packed) const;

 private:
  void multiply_strip(const std::vector<Product>& products, Index strip) const;
  Index offset(Index i, Index j) const {
    return (i / strip_rows * size_ + j) * strip_rows + i % strip_rows;
  }
  float* at(Index i, Index j) { return values_.data() + offset(i, j); }
  const float* at(Index i, Index j) const { return values_.data() + offset(i, j); }

  Index size_, count_;
  Reservation memory_;
  MatrixF values_;
};

}  // namespace omicsplan
