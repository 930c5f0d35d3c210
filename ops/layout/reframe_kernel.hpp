#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/complex.hpp"
#include "ops/layout/windowed_layout.hpp"

namespace refocal {

/// Copies each output from where its window points, or writes 0. It has a row for each (box, z, y) of the result.
template <class T>
struct ReframeKernel {
  WindowedLayout layout;
  const T* from;
  T* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index y = take_digit(row, layout.y.outputs);
    const Index z = take_digit(row, layout.z.outputs);
    const WindowedLayout::Offsets box = layout.box_offsets(row);
    const Index source = add_offsets(box.input, layout.locate_row(z, y));
    T* const target = to + box.output + z * layout.z.output_stride + y * layout.y.output_stride;
    for (const Index x : columns) {
      const Index offset = add_offsets(source, layout.x.locate(x));
      target[x * layout.x.output_stride] = offset == kNowhere ? T{} : from[offset];
    }
  }
};

/// Makes each row longer, with zeros, or shorter.
template <class T>
struct PrefixKernel {
  const T* from;
  Index from_length;
  T* to;
  Index to_length;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    columns.fill(to + row * to_length, [&](Index i) { return i < from_length ? from[row * from_length + i] : T{}; });
  }
};

}  // namespace refocal
