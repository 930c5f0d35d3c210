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
    const WindowedAxis& x = layout.x;
    Columns::Iterator at = columns.begin();
    const auto copy_located = [&](Index end) {
      for (; at != end; ++at) {
        const Index offset = add_offsets(source, x.locate(*at));
        target[*at * x.output_stride] = offset == kNowhere ? T{} : from[offset];
      }
    };
    // Between the margins the samples lie in order, and the copy vectorises.
    const Index lead = x.loaded_begin - x.start;
    const Index in_order = source == kNowhere ? 0 : std::min(x.loaded_size, x.extent - x.loaded_begin);
    copy_located(std::min(lead, columns.end()));
    for (const Index end = std::min(lead + in_order, columns.end()); at != end; ++at)
      target[*at * x.output_stride] = from[source + (*at - lead) * x.input_stride];
    copy_located(columns.end());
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
