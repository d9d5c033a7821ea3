// The inner loops, compiled once for each instruction set and chosen at run time.
//
// R builds packages for the oldest processor of an architecture, and a build for the installing
// machine would crash on a mixed cluster. Only raw pointers cross this line.
#pragma once

#include <cstddef>
#include <string>
#include <tuple>
#include <vector>

// MinGW does not align the stack for spilled AVX registers. Makevars.win defines OMICSPLAN_AVX2 if
// the assembler can make up for that.
#if defined(__x86_64__) && !defined(_WIN32)
#define OMICSPLAN_AVX2
#define OMICSPLAN_AVX512
#endif

namespace omicsplan {

template <class T>
struct Strided {
  T* data;
  std::ptrdiff_t rows, columns, row_step, column_step;

  Strided transposed() const { return {data, columns, rows, column_step, row_step}; }
  Strided block(std::ptrdiff_t row, std::ptrdiff_t column, std::ptrdiff_t height,
                std::ptrdiff_t width) const {
    return {data + row * row_step + column * column_step, height, width, row_step, column_step};
  }
};

// The most elements of its left operand that `product` packs at once; they stay in cache.
constexpr std::ptrdiff_t packed_elements = 49152;
// A strip is this many rows of a matrix, stored by column on their own.
constexpr std::ptrdiff_t strip_rows = 64;

template <class T>
struct Kernels {
  using Size = std::ptrdiff_t;

  T (*dot)(const T* a, const T* b, Size size);

  // out += weight * in
  void (*add_scaled)(T weight, const T* in, T* out, Size size);

  // out += sum over k of weights[k] * (column which[k] of a matrix whose columns are `step` apart)
  void (*add_columns)(const T* matrix, Size step, const Size* which, const T* weights, Size count,
                      T* out, Size size);

  // c = scale * a b, or c += that, for one cache-sized tile of c. Only `a` is copied, so it should
  // be the smaller operand. With h the rows of c rounded up to 16, `scratch` holds
  // h * (c.columns + 8) + min(packed_elements, h * a.columns) elements.
  void (*product)(Strided<const T> a, Strided<const T> b, Strided<T> c, T scale, bool accumulate,
                  T* scratch);

  // On the lower triangle of a symmetric matrix: matrix -= v w' + w v', then out += matrix u
  void (*update_and_multiply)(T* matrix, Size step, const T* v, const T* w, const T* u, T* out,
                              Size size);

  // strip -= (strip v) v' on `size` columns
  void (*reflect_strip)(T* strip, const T* v, Size size);

  // out = sum over k of weights[k] * (column which[k] of a strip)
  void (*combine_strip)(const T* strip, const Size* which, const T* weights, Size count, T* out);
};

// Values that each come from one of a few centred normals, whose variances are theirs plus the
// value's own. Arrays of values are padded to 16.
struct NormalMixture {
  static constexpr int most = 8;
  int count;
  const float *weights, *variances;  // the widest last
  std::ptrdiff_t size;
  const float *values, *own_variances;
};

// Turns a uniform draw for each value into the number of the normal that it came from.
using PickNormals = void (*)(const NormalMixture& mixture, float* draws);

using KernelSet = std::tuple<Kernels<float>, Kernels<double>, PickNormals>;

KernelSet baseline_kernels();
KernelSet avx2_kernels();
KernelSet avx512_kernels();

// The instruction sets that this processor runs, slowest first.
std::vector<std::string> supported_kernels();

// Must not be called while a job runs.
void use_kernels(const std::string& name);

extern KernelSet active_kernels;

template <class T>
const Kernels<T>& kernels() {
  return std::get<Kernels<T>>(active_kernels);
}

inline void pick_normals(const NormalMixture& mixture, float* draws) {
  std::get<PickNormals>(active_kernels)(mixture, draws);
}

}  // namespace omicsplan
