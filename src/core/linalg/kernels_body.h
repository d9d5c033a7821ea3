// The kernels of kernels.h on the compiler's portable vector type.
//
// Each instruction set includes this with its own target and vector width. The target is an
// attribute of functions with internal linkage, not a compiler flag, so no wide instruction can
// leak into an inline function that other files share.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/linalg/kernels.h"

#define OMICSPLAN_KERNEL OMICSPLAN_KERNEL_TARGET static
#define OMICSPLAN_INLINE OMICSPLAN_KERNEL __attribute__((always_inline)) inline
#define OMICSPLAN_UNROLL _Pragma("GCC unroll 16")

namespace omicsplan {
namespace {

template <class T, int Bytes = OMICSPLAN_VECTOR_BYTES>
struct Simd {
  using Size = std::ptrdiff_t;
  typedef T Pack __attribute__((vector_size(Bytes)));
  static constexpr Size lanes = Bytes / sizeof(T);

  OMICSPLAN_INLINE Pack load(const T* from) {
    Pack pack;
    std::memcpy(&pack, from, Bytes);
    return pack;
  }

  OMICSPLAN_INLINE void store(T* to, Pack pack) { std::memcpy(to, &pack, Bytes); }

  OMICSPLAN_INLINE T sum(Pack pack) {
    if constexpr (lanes == 2) {
      return pack[0] + pack[1];
    } else {
      using Half = Simd<T, Bytes / 2>;
      T values[lanes];
      store(values, pack);
      return Half::sum(Half::load(values) + Half::load(values + lanes / 2));
    }
  }

  OMICSPLAN_KERNEL T dot(const T* a, const T* b, Size size) {
    Pack sums[4] = {};
    Size i = 0;
    for (; i + 4 * lanes <= size; i += 4 * lanes) {
      OMICSPLAN_UNROLL
      for (int v = 0; v < 4; ++v) sums[v] += load(a + i + v * lanes) * load(b + i + v * lanes);
    }
    for (; i + lanes <= size; i += lanes) sums[0] += load(a + i) * load(b + i);
    T total = sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < size; ++i) total += a[i] * b[i];
    return total;
  }

  OMICSPLAN_KERNEL void add_scaled(T weight, const T* in, T* out, Size size) {
    Size i = 0;
    for (; i + lanes <= size; i += lanes) store(out + i, load(out + i) + weight * load(in + i));
    for (; i < size; ++i) out[i] += weight * in[i];
  }

  // Several columns in one pass, so that `out` is read and written once for all of them.
  template <int Count>
  OMICSPLAN_INLINE void add_some(const T* matrix, Size step, const Size* which, const T* weights,
                                 T* out, Size size) {
    const T* columns[Count];
    T weight[Count];
    OMICSPLAN_UNROLL
    for (int k = 0; k < Count; ++k) {
      columns[k] = matrix + which[k] * step;
      weight[k] = weights[k];
    }
    Size i = 0;
    for (; i + lanes <= size; i += lanes) {
      Pack total = weight[0] * load(columns[0] + i);
      OMICSPLAN_UNROLL
      for (int k = 1; k < Count; ++k) total += weight[k] * load(columns[k] + i);
      store(out + i, load(out + i) + total);
    }
    for (; i < size; ++i) {
      T total = weight[0] * columns[0][i];
      OMICSPLAN_UNROLL
      for (int k = 1; k < Count; ++k) total += weight[k] * columns[k][i];
      out[i] += total;
    }
  }

  OMICSPLAN_KERNEL void add_columns(const T* matrix, Size step, const Size* which, const T* weights,
                                    Size count, T* out, Size size) {
    Size k = 0;
    for (; k + 8 <= count; k += 8) add_some<8>(matrix, step, which + k, weights + k, out, size);
    for (; k + 3 <= count; k += 3) add_some<3>(matrix, step, which + k, weights + k, out, size);
    for (; k < count; ++k) add_some<1>(matrix, step, which + k, weights + k, out, size);
  }

  // A tile of up to 3 x tile_width vectors fills the registers: 32 with AVX-512, else 16.
  static constexpr int tile_width = Bytes == 64 ? 8 : 4;
  static constexpr Size panel_rows = 3 * lanes;

  template <int Height>
  OMICSPLAN_INLINE void add_tile(const T* panel, const T* const* columns, Size step, Size depth,
                                 T* out, Size out_step) {
    Pack tile[tile_width][Height] = {};
    for (Size k = 0, offset = 0; k < depth; ++k, offset += step, panel += Height * lanes) {
      OMICSPLAN_UNROLL
      for (int j = 0; j < tile_width; ++j) {
        OMICSPLAN_UNROLL
        for (int v = 0; v < Height; ++v) tile[j][v] += load(panel + v * lanes) * columns[j][offset];
      }
    }
    OMICSPLAN_UNROLL
    for (int j = 0; j < tile_width; ++j) {
      OMICSPLAN_UNROLL
      for (int v = 0; v < Height; ++v) {
        T* target = out + j * out_step + v * lanes;
        store(target, load(target) + tile[j][v]);
      }
    }
  }

  // Copies `a` as panels of panel_rows rows, each stored by column and padded to whole vectors.
  OMICSPLAN_INLINE void pack(Strided<const T> a, Size height, T* packed) {
    for (Size top = 0; top < height; top += panel_rows) {
      const Size rows = std::min(panel_rows, height - top);
      const Size filled = std::min(rows, a.rows - top);
      for (Size k = 0; k < a.columns; ++k, packed += rows) {
        const T* from = a.data + top * a.row_step + k * a.column_step;
        store(packed + rows - lanes, Pack{});
        Size i = 0;
        if (a.row_step == 1) {
          for (; i + lanes <= filled; i += lanes) store(packed + i, load(from + i));
        }
        _Pragma("GCC unroll 4") for (; i < filled; ++i) packed[i] = from[i * a.row_step];
      }
    }
  }

  OMICSPLAN_INLINE void add_packed_product(const T* packed, Size height, Strided<const T> b,
                                           T* sums) {
    for (Size left = 0; left < b.columns; left += tile_width) {
      // Past the edge the last column is repeated, into sums that are never read.
      const T* columns[tile_width];
      OMICSPLAN_UNROLL
      for (int j = 0; j < tile_width; ++j) {
        columns[j] = b.data + std::min(left + j, b.columns - 1) * b.column_step;
      }
      for (Size top = 0; top < height; top += panel_rows) {
        const T* panel = packed + top * b.rows;
        T* out = sums + left * height + top;
        if (height - top >= 3 * lanes) {
          add_tile<3>(panel, columns, b.row_step, b.rows, out, height);
        } else if (height - top == 2 * lanes) {
          add_tile<2>(panel, columns, b.row_step, b.rows, out, height);
        } else {
          add_tile<1>(panel, columns, b.row_step, b.rows, out, height);
        }
      }
    }
  }

  OMICSPLAN_INLINE void write_sums(const T* sums, Size height, Strided<T> c, T scale,
                                   bool accumulate) {
    if (c.row_step != 1) {
      for (Size i = 0; i < c.rows; ++i) {
        T* row = c.data + i * c.row_step;
        _Pragma("GCC unroll 4") for (Size j = 0; j < c.columns; ++j) {
          T& target = row[j * c.column_step];
          target = scale * sums[i + j * height] + (accumulate ? target : T(0));
        }
      }
      return;
    }
    for (Size j = 0; j < c.columns; ++j) {
      T* column = c.data + j * c.column_step;
      if (!accumulate) std::fill_n(column, c.rows, T(0));
      add_scaled(scale, sums + j * height, column, c.rows);
    }
  }

  OMICSPLAN_KERNEL void product(Strided<const T> a, Strided<const T> b, Strided<T> c, T scale,
                                bool accumulate, T* scratch) {
    const Size height = (c.rows + lanes - 1) / lanes * lanes;
    T* sums = scratch;
    T* packed = scratch + height * (c.columns + tile_width);
    std::fill(sums, packed, T(0));
    // Across the columns of `b`, each step is a stream of its own, and prefetchers follow few.
    const Size most_streams = height > 64 ? 128 : 32;
    const Size stretch = b.row_step == 1 ? packed_elements / height : most_streams;
    for (Size from = 0; from < a.columns; from += stretch) {
      const Size depth = std::min(stretch, a.columns - from);
      pack(a.block(0, from, a.rows, depth), height, packed);
      add_packed_product(packed, height, b.block(from, 0, depth, b.columns), sums);
    }
    write_sums(sums, height, c, scale, accumulate);
  }

  // Several columns in one pass, so that the four vectors are read once for all of them.
  template <int Count>
  OMICSPLAN_INLINE void update_some(T* matrix, Size step, const T* v, const T* w, const T* u,
                                    T* out, Size size) {
    const Size head = Count + (size - Count) % lanes;
    T own_v[Count], own_w[Count], own_u[Count];
    Pack sums[Count] = {};
    for (int k = 0; k < Count; ++k) own_v[k] = v[k], own_w[k] = w[k], own_u[k] = u[k];
    for (Size i = head; i < size; i += lanes) {
      const Pack vs = load(v + i), ws = load(w + i), us = load(u + i);
      Pack outs = load(out + i);
      OMICSPLAN_UNROLL
      for (int k = 0; k < Count; ++k) {
        const Pack updated = load(matrix + k * step + i) - vs * own_w[k] - ws * own_v[k];
        store(matrix + k * step + i, updated);
        outs += updated * own_u[k];
        sums[k] += updated * us;
      }
      store(out + i, outs);
    }
    OMICSPLAN_UNROLL
    for (int k = 0; k < Count; ++k) {
      T* column = matrix + k * step;
      column[k] -= 2 * own_v[k] * own_w[k];
      T total = sum(sums[k]) + column[k] * own_u[k];
      for (Size i = k + 1; i < head; ++i) {
        column[i] -= v[i] * own_w[k] + w[i] * own_v[k];
        out[i] += column[i] * own_u[k];
        total += column[i] * u[i];
      }
      out[k] += total;
    }
  }

  OMICSPLAN_KERNEL void update_and_multiply(T* matrix, Size step, const T* v, const T* w,
                                            const T* u, T* out, Size size) {
    Size j = 0;
    for (; j + 4 <= size; j += 4)
      update_some<4>(matrix + j * (step + 1), step, v + j, w + j, u + j, out + j, size - j);
    for (; j < size; ++j)
      update_some<1>(matrix + j * (step + 1), step, v + j, w + j, u + j, out + j, size - j);
  }

  OMICSPLAN_KERNEL void reflect_strip(T* strip, const T* v, Size size) {
    for (T* rows = strip; rows < strip + strip_rows; rows += 4 * lanes) {
      Pack along[4] = {};
      for (Size j = 0; j < size; ++j) {
        OMICSPLAN_UNROLL
        for (int k = 0; k < 4; ++k) along[k] += load(rows + j * strip_rows + k * lanes) * v[j];
      }
      for (Size j = size - 1; j >= 0; --j) {
        const T weight = v[j];
        OMICSPLAN_UNROLL
        for (int k = 0; k < 4; ++k) {
          T* at = rows + j * strip_rows + k * lanes;
          store(at, load(at) - along[k] * weight);
        }
      }
    }
  }

  OMICSPLAN_KERNEL void combine_strip(const T* strip, const Size* which, const T* weights,
                                      Size count, T* out) {
    constexpr Size height = std::min<Size>(8, strip_rows / lanes);
    for (Size top = 0; top < strip_rows; top += height * lanes) {
      Pack sums[height] = {};
      for (Size k = 0; k < count; ++k) {
        const T* column = strip + which[k] * strip_rows + top;
        OMICSPLAN_UNROLL
        for (Size v = 0; v < height; ++v) sums[v] += weights[k] * load(column + v * lanes);
      }
      OMICSPLAN_UNROLL
      for (Size v = 0; v < height; ++v) store(out + top + v * lanes, sums[v]);
    }
  }
};

// Eigen has these functions, but a package can compile them only for the baseline.
struct Densities : Simd<float> {
  typedef std::int32_t Bits __attribute__((vector_size(sizeof(Pack))));

  // Newton's method, from a guess that halves the exponent.
  OMICSPLAN_INLINE Pack inverse_root(Pack x) {
    Pack y = (Pack)(0x5f3759df - ((Bits)x >> 1));
    OMICSPLAN_UNROLL
    for (int step = 0; step < 3; ++step) y *= 1.5F - 0.5F * x * y * y;
    return y;
  }

  // A power of two times a Taylor series, to 3 parts in a million. Under -80 it is 0.
  OMICSPLAN_INLINE Pack exp(Pack x) {
    const Bits counts = x > -80.0F;
    x = (Pack)((Bits)x & counts);
    constexpr float whole = 0x1.8p23F;  // adding it rounds, into the lowest bits
    const Pack rounded = x * 1.44269504F + whole;
    const Pack r = x - (rounded - whole) * 0.693147181F;
    const Pack series =
        1.0F + r * (1.0F + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120)))));
    const Bits power = ((Bits)rounded - (Bits)(Pack{} + whole) + 127) << 23;
    return series * (Pack)(power & counts);
  }

  OMICSPLAN_KERNEL void pick(const NormalMixture& mixture, float* draws) {
    const int widest = mixture.count - 1;
    for (Size i = 0; i < mixture.size; i += lanes) {
      const Pack own = load(mixture.own_variances + i), value = load(mixture.values + i);
      // Against the widest normal no exponent is positive, so none overflows.
      const Pack against = inverse_root(own + mixture.variances[widest]);
      Pack below[NormalMixture::most], total = {}, picked = {};
      for (int k = 0; k < widest; ++k) {
        const Pack root = inverse_root(own + mixture.variances[k]);
        const Pack exponent = 0.5F * value * value * (against - root) * (against + root);
        below[k] = total += mixture.weights[k] * root * exp(exponent);
      }
      const Pack mark = load(draws + i) * (total + mixture.weights[widest] * against);
      for (int k = 0; k < widest; ++k) picked += (Pack)((Bits)(Pack{} + 1.0F) & (mark >= below[k]));
      store(draws + i, picked);
    }
  }
};

template <class T>
Kernels<T> table() {
  using S = Simd<T>;
  return {S::dot,           S::add_scaled,   S::add_columns, S::product, S::update_and_multiply,
          S::reflect_strip, S::combine_strip};
}

KernelSet kernel_set() { return {table<float>(), table<double>(), Densities::pick}; }

}  // namespace
}  // namespace omicsplan
