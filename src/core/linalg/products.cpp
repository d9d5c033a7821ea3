#include "core/linalg/products.h"

#include <algorithm>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// One task's share of a product: its sums and its packed operand fit a 1 MB cache together.
template <class T>
constexpr Index tile_rows = 768 / sizeof(T);
constexpr Index tile_columns = 384;

template <class T>
void tile_product(Strided<const T> a, Strided<const T> b, Strided<T> c, T scale, bool accumulate) {
  const Index height = padded(c.rows);
  Vector<T> scratch(height * (c.columns + 8) + std::min(packed_elements, height * a.columns));
  kernels<T>().product(a, b, c, scale, accumulate, scratch.data());
}

// Equal widths keep two threads equally busy when there are few tiles.
Index even_width(Index columns) {
  if (columns <= 96) return columns;
  return padded(divide_up(columns, 2 * divide_up(columns, 2 * tile_columns)));
}

template <class T>
void tiled_product(Strided<const T> a, Strided<const T> b, Strided<T> c, T scale, bool accumulate,
                   bool lower_only) {
  if (c.rows == 0 || c.columns == 0) return;
  const Index width = lower_only ? tile_rows<T> : even_width(c.columns);
  const Index down = divide_up(c.rows, tile_rows<T>);
  parallel_for(down * divide_up(c.columns, width), [&](Index tile) {
    const Index top = tile % down * tile_rows<T>;
    const Index left = tile / down * width;
    if (lower_only && top < left) return;
    const Index rows = std::min(tile_rows<T>, c.rows - top);
    const Index columns = std::min(width, c.columns - left);
    tile_product(a.block(top, 0, rows, a.columns), b.block(0, left, b.rows, columns),
                 c.block(top, left, rows, columns), scale, accumulate);
  });
}

}  // namespace

template <class T>
void strided_product(Strided<const T> a, Strided<const T> b, Strided<T> c, T scale,
                     bool accumulate) {
  // The kernel copies only its left operand, so a thin right one changes sides.
  if (c.columns < std::min(c.rows, tile_rows<T>)) {
    tiled_product(b.transposed(), a.transposed(), c.transposed(), scale, accumulate, false);
  } else {
    tiled_product(a, b, c, scale, accumulate, false);
  }
}

template <class T>
void strided_lower_update(Strided<const T> a, Strided<T> c, T scale) {
  tiled_product(a, a.transposed(), c, scale, true, true);
}

template <class T>
void strided_mirror(Strided<T> c) {
  constexpr Index side = 32;
  parallel_ranges(c.rows, 8 * side, [&](Index first, Index count) {
    for (Index top = 0; top < first + count; top += side) {
      for (Index j = first; j < first + count; ++j) {
        for (Index i = top; i < std::min(top + side, j); ++i) {
          c.data[i * c.row_step + j * c.column_step] = c.data[j * c.row_step + i * c.column_step];
        }
      }
    }
  });
}

template void strided_product(Strided<const float>, Strided<const float>, Strided<float>, float,
                              bool);
template void strided_product(Strided<const double>, Strided<const double>, Strided<double>, double,
                              bool);
template void strided_lower_update(Strided<const float>, Strided<float>, float);
template void strided_lower_update(Strided<const double>, Strided<double>, double);
template void strided_mirror(Strided<float>);
template void strided_mirror(Strided<double>);

}  // namespace omicsplan
