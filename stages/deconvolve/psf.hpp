#pragma once

#include "pipeline/fourier_filter.hpp"

namespace refocal {

/// A point-spread function that sums to 1, and lies along the last axes of the samples.
class Psf {
 public:
  /// Throws InputError.
  Psf(const Value& value, const ArraySpec& samples, ArrayLoader& loader);

  /// The axes of the samples that it lies along.
  [[nodiscard]] const std::vector<std::size_t>& axes() const { return axes_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool has_negative_taps() const;

  /// Adds the gains that blur by it, times `scale`.
  [[nodiscard]] ArrayId add_gains(GraphBuilder& builder, const FourierFilter& filter, double scale) const;

 private:
  std::vector<std::size_t> axes_;
  Shape shape_;
  std::vector<double> taps_;
};

}  // namespace refocal
