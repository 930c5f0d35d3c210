#pragma once

// A square frame of pixels, and what a camera makes of the light on it.

#include "simulate/scan.hpp"

namespace refocal::simulate {

/// One value a pixel, row after row.
using Image = std::vector<double>;

struct Camera {
  Index side = 0;
  /// From one pixel to the next, in metres.
  double pitch = 0;

  /// y and x, counted from the first pixel.
  [[nodiscard]] std::vector<Axis> axes() const;
  [[nodiscard]] Reading array(const char* name, const char* unit, Image image) const;

  /// Gives what `value_at` makes of each pixel's place. The origin is at the pixel side / 2.
  template <class Function>
  [[nodiscard]] auto sample(const Function& value_at) const {
    const auto place = [&](Index pixel) {
      const Index from_middle = pixel - side / 2;
      return static_cast<double>(from_middle) * pitch;
    };
    std::vector<decltype(value_at(Point{}))> values;
    for (Index row = 0; row < side; ++row) {
      for (Index column = 0; column < side; ++column) values.push_back(value_at({place(column), place(row)}));
    }
    return values;
  }

  /// Records the field's intensity with shot noise, divided by a background of so many photons a pixel.
  [[nodiscard]] Scan record_intensity(const Samples& field, double photons) const;
};

/// It rises from 0 to 1 within a few `width` of where `depth` is 0. A sharp edge would have detail finer than a pixel.
double soft_edge(double depth, double width);

/// The way through a ball along z, at the x and y of `at`. Its rim is softened over a few `width`.
double ball_thickness(Point at, Point centre, double radius, double width);

}  // namespace refocal::simulate
