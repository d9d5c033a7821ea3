#include "core/linalg/eigenpairs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"
#include "core/random.h"

namespace omicsplan {
namespace {

struct Tridiagonal {
  VectorD diagonal;
  VectorD beside;  // entry i couples i and i + 1
};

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
    for (Index j = k + 1; j < size; ++j) {
      const float along = kernels<float>().update_and_multiply(&a(j, j), &v[j], &w[j], &a(j, k),
                                                               &image[j], size - j);
      image[j] += along - a(j, j) * a(j, k);
    }
    v.tail(rest) = u;
    w.tail(rest) = image.tail(rest) - (0.5F * image.tail(rest).dot(u)) * u;
  }
  return reduced;
}

// The eigenvector matrix, kept as strips of rows that stay in cache while a long batch of
// reflections or rotations passes over them.
class Strips {
 public:
  explicit Strips(const MatrixF& reflectors)
      : size_(reflectors.rows()), strips_(divide_up(size_, strip_rows)) {
    parallel_for(length(strips_), [&](Index s) {
      MatrixF& strip = strips_[s];
      strip.setZero(strip_rows, size_);
      strip.middleCols(s * strip_rows, rows_of(s)).setIdentity();
      for (Index k = 0; k + 1 < size_; ++k) {
        kernels<float>().reflect_strip(&strip(0, k + 1), &reflectors(k + 1, k), size_ - k - 1);
      }
    });
  }

  // A sweep rotates the pairs of columns from (last - 1, last) downwards.
  void begin_sweep(Index last) {
    if (length(rotations_) > 200 * size_) flush();
    sweeps_.push_back({last, 0});
  }

  void rotate(double cosine, double sine) {
    rotations_.push_back(static_cast<float>(cosine));
    rotations_.push_back(static_cast<float>(sine));
    ++sweeps_.back().count;
  }

  MatrixF columns(const Indices& order) {
    flush();
    MatrixF vectors(size_, size_);
    parallel_for(length(strips_), [&](Index s) {
      for (Index j = 0; j < size_; ++j) {
        vectors.col(j).segment(s * strip_rows, rows_of(s)) =
            strips_[s].col(order[j]).head(rows_of(s));
      }
    });
    return vectors;
  }

 private:
  struct Sweep {
    Index last, count;
  };

  Index rows_of(Index strip) const { return std::min(strip_rows, size_ - strip * strip_rows); }

  void flush() {
    parallel_for(length(strips_), [&](Index s) {
      const float* next = rotations_.data();
      for (const Sweep& sweep : sweeps_) {
        kernels<float>().rotate_strip(&strips_[s](0, sweep.last - sweep.count), next, sweep.count);
        next += 2 * sweep.count;
      }
    });
    sweeps_.clear();
    rotations_.clear();
  }

  Index size_;
  std::vector<MatrixF> strips_;
  std::vector<Sweep> sweeps_;
  std::vector<float> rotations_;
};

// One implicit QL step with Wilkinson's shift on the unreduced block [first, last].
void ql_sweep(Tridiagonal& t, Index first, Index last, Strips& vectors) {
  VectorD& d = t.diagonal;
  VectorD& e = t.beside;
  const double gap = (d[first + 1] - d[first]) / (2 * e[first]);
  double chased = d[last] - d[first] + e[first] / (gap + std::copysign(std::hypot(gap, 1.0), gap));
  double sine = 1, cosine = 1, moved = 0;
  vectors.begin_sweep(last);
  for (Index i = last - 1; i >= first; --i) {
    const double bulge = sine * e[i];
    const double kept = cosine * e[i];
    const double radius = std::sqrt(bulge * bulge + chased * chased);
    e[i + 1] = radius;
    sine = radius > 0 ? bulge / radius : 0;
    cosine = radius > 0 ? chased / radius : 1;
    const double lower = d[i + 1] - moved;
    const double mixed = (d[i] - lower) * sine + 2 * cosine * kept;
    moved = sine * mixed;
    d[i + 1] = lower + moved;
    chased = cosine * mixed - kept;
    vectors.rotate(cosine, sine);
  }
  d[first] -= moved;
  e[first] = chased;
  e[last] = 0;
}

void diagonalise(Tridiagonal& t, Strips& vectors) {
  const Index size = t.diagonal.size();
  const double floor = 1e-10 * t.diagonal.cwiseAbs().maxCoeff();
  const auto coupled = [&](Index i) {
    const double scale = std::abs(t.diagonal[i]) + std::abs(t.diagonal[i + 1]);
    return std::abs(t.beside[i]) > 1e-8 * scale + floor;
  };
  constexpr int most_sweeps = 60;
  for (Index first = 0; first + 1 < size; ++first) {
    for (int sweep = 0; sweep < most_sweeps && coupled(first); ++sweep) {
      Index last = first + 1;
      while (last + 1 < size && coupled(last)) ++last;
      ql_sweep(t, first, last, vectors);
    }
  }
}

// Makes the columns from `first` on orthonormal to all before them. A column that the others
// already span is replaced by a random one.
void orthonormalise(MatrixF& basis, Index first, Index count, Random& random) {
  const Index size = basis.rows();
  const auto remove_earlier = [&](Index j) {
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < j; ++k) {
        const float along = kernels<float>().dot(&basis(0, k), &basis(0, j), size);
        kernels<float>().add_scaled(-along, &basis(0, k), &basis(0, j), size);
      }
    }
  };
  for (Index j = first; j < first + count; ++j) {
    check_cancelled();
    const float before = basis.col(j).norm();
    remove_earlier(j);
    if (!(basis.col(j).norm() > 1e-5F * before)) {
      random.fill_normal(&basis(0, j), size);
      remove_earlier(j);
    }
    basis.col(j).normalize();
  }
}

}  // namespace

Eigenpairs symmetric_eigenpairs(MatrixF matrix) {
  const Index size = matrix.rows();
  Tridiagonal reduced = reduce(matrix);
  Strips vectors(matrix);
  matrix.resize(0, 0);
  diagonalise(reduced, vectors);

  Indices order(size);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return reduced.diagonal[a] > reduced.diagonal[b]; });
  VectorD values(size);
  for (Index j = 0; j < size; ++j) values[j] = reduced.diagonal[order[j]];
  return {std::move(values), vectors.columns(order)};
}

Eigenpairs leading_eigenpairs(const std::function<MatrixF(const MatrixF&)>& multiply, Index size,
                              Index count, Index depth) {
  const Index width = std::min(size, count + 4);
  const Index total = std::min(size, width * depth);
  Random random(0, {size, count});
  MatrixF basis(size, total), images(size, total);
  random.fill_normal(basis.data(), size * width);
  for (Index first = 0; first < total; first += width) {
    const Index columns = std::min(width, total - first);
    if (first > 0) basis.middleCols(first, columns) = images.middleCols(first - width, columns);
    orthonormalise(basis, first, columns, random);
    images.middleCols(first, columns) = multiply(basis.middleCols(first, columns));
  }
  const Eigenpairs ritz = symmetric_eigenpairs(product(basis.transpose(), images));
  return {ritz.values.head(count), product(basis, ritz.vectors.leftCols(count))};
}

}  // namespace omicsplan
