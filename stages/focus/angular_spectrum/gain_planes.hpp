#pragma once

#include "engine/backends/columns.hpp"
#include "ops/box_axis.hpp"
#include "stages/focus/angular_spectrum/trial.hpp"

namespace refocal {

/// A chunk of gains (plane, y, x), as their kernels index it. Gains are even along y and x, so where a chunk has all of
/// an axis, the kernel computes half of it and mirrors that.
struct GainPlanes {
  Index count = 0;
  BoxAxis y;
  BoxAxis x;
  /// The wavelength in the medium, in metres.
  double wavelength = 0;
  Trial trial;
  /// Each plane's distance before the trial moves it. It is read only if the trial is relative.
  const double* distances = nullptr;

  [[nodiscard]] REFOCAL_HD Index rows() const { return count * computed(y); }
  [[nodiscard]] REFOCAL_HD Index columns() const { return computed(x); }

  /// The distance of a row's plane, in wavelengths.
  [[nodiscard]] REFOCAL_HD double distance(Index row) const {
    return trial.for_frame(distances, row / computed(y)) / wavelength;
  }

  [[nodiscard]] REFOCAL_HD Index y_index(Index row) const { return row % computed(y); }
  [[nodiscard]] REFOCAL_HD Index offset(Index row) const {
    return (row / computed(y) * y.count + y_index(row)) * x.count;
  }

  /// Copies these columns of a row to their mirror images.
  template <class T>
  REFOCAL_HD void mirror(T* planes, Index row, Columns columns) const {
    T* const line = planes + offset(row);
    T* const other_line = line + (image(y, y_index(row)) - y_index(row)) * x.count;
    for (const Index column : columns) {
      const T gain = line[column];
      line[image(x, column)] = gain;
      other_line[column] = gain;
      other_line[image(x, column)] = gain;
    }
  }

 private:
  REFOCAL_HD static Index computed(const BoxAxis& axis) {
    return axis.count == axis.size ? std::min(axis.size, axis.size / 2 + 1) : axis.count;
  }

  REFOCAL_HD static Index image(const BoxAxis& axis, Index index) {
    return axis.count == axis.size && index > 0 ? axis.size - index : index;
  }
};

}  // namespace refocal
