#pragma once

// Kernels that need neither a compiler nor shared memory, and so serve a GPU for any window.

#include "engine/backends/columns.hpp"
#include "ops/strided_index.hpp"
#include "stages/median/call.hpp"

namespace refocal::median {

/// The samples that a small window may have.
inline constexpr Index kMaxSmallWindow = 128;
/// About how many operations key_of_rank spends on each key.
inline constexpr double kBisectionWork = 100;

/// Finds the largest key that has at most `rank` keys below it, two bits a round. `for_each_key` calls its argument
/// with each of the keys.
template <class Real, class ForEachKey>
REFOCAL_HD OrderKey<Real> key_of_rank(int rank, const ForEachKey& for_each_key) {
  using Key = OrderKey<Real>;
  Key found = 0;
  for (int shift = kOrderKeyBits<Real> - 2; shift >= 0; shift -= 2) {
    const Key unit = Key{1} << shift;
    std::array<int, 3> below{};
    for_each_key([&](Key key) {
      for (Key i = 0; i < 3; ++i) below[i] += key < found + (i + 1) * unit ? 1 : 0;
    });
    for (const int count : below) found += count <= rank ? unit : 0;
  }
  return found;
}

/// It has a row for each (box, z, y) of the result.
template <class Real>
struct SmallMedianKernel {
  SmallCall<Real> call;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const WindowedLayout& layout = call.layout;
    const Index y = take_digit(row, layout.y.outputs);
    const Index z = take_digit(row, layout.z.outputs);
    const WindowedLayout::Offsets box = layout.box_offsets(row);
    Real* const target = call.to + box.output + z * layout.z.output_stride + y * layout.y.output_stride;
    const Index centre = (layout.z.taps / 2 * layout.y.taps + layout.y.taps / 2) * layout.x.taps + layout.x.taps / 2;
    std::array<OrderKey<Real>, kMaxSmallWindow> keys{};
    for (const Index x : columns) {
      int count = 0;
      for (Index k = 0; k < layout.z.taps; ++k) {
        for (Index j = 0; j < layout.y.taps; ++j) {
          const Index line = add_offsets(box.input, layout.locate_row(z + k, y + j));
          for (Index i = 0; i < layout.x.taps; ++i)
            keys[count++] = call.key_at(add_offsets(line, layout.x.locate(x + i)));
        }
      }
      const auto median = key_of_rank<Real>(count / 2, [&](const auto& visit) {
        for (int i = 0; i < count; ++i) visit(keys[i]);
      });
      target[x * layout.x.output_stride] = filtered(from_order_key<Real>(keys[centre]), median, call.threshold);
    }
  }
};

/// The input is padded, so each window lies inside it.
template <class Real>
struct LargeMedianKernel {
  /// The first sample of each window, and a window's samples from there.
  StridedIndex corners;
  StridedIndex window;
  Index centre = 0;
  const Real* from = nullptr;
  Real* to = nullptr;
  Real threshold = 0;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index lines = window.rows();
    for (const Index column : columns) {
      const Real* const corner = from + corners.row_offset(row) + column * corners.column_stride();
      const auto median = key_of_rank<Real>(static_cast<int>(window.count() / 2), [&](const auto& visit) {
        for (Index line = 0; line < lines; ++line) {
          const Real* const samples = corner + window.row_offset(line);
          for (Index i = 0; i < window.columns(); ++i) visit(to_order_key(samples[i * window.column_stride()]));
        }
      });
      to[row * corners.columns() + column] = filtered(corner[centre], median, threshold);
    }
  }
};

}  // namespace refocal::median
