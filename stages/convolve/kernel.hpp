#pragma once

#include <optional>
#include <vector>

#include "pipeline/options/arrays.hpp"

namespace refocal {

/// A convolution kernel of one to three axes, held whole or as the outer product of one line an axis.
class Kernel {
 public:
  /// Reads an array, or a gaussian, box or chirp. `axes` is how many the user has named, if any. `extents` has the
  /// input's length along those, or else along all of its axes.
  Kernel(const Value& value, std::optional<std::size_t> axes, const Shape& extents, ArrayLoader& loader);

  /// Reads an array whose first axis lists kernels.
  static std::vector<Kernel> read_bank(const Value& value, std::optional<std::size_t> axes, ArrayLoader& loader);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool is_complex() const { return factors_.front().complex; }

  [[nodiscard]] double largest_tap() const;

  /// Whether all its taps may be held.
  [[nodiscard]] bool can_be_whole() const;
  [[nodiscard]] HostArray whole() const;

  /// Returns no lines unless their outer product is within `tolerance` of the kernel, in relative L2, and each tap of
  /// it is so near that no output's error can show it.
  [[nodiscard]] std::optional<std::vector<HostArray>> lines(double tolerance) const;

 private:
  explicit Kernel(std::vector<HostArray> factors);

  std::vector<HostArray> factors_;
  Shape shape_;
};

/// The keys of all the kernels that are written as tables.
OptionTable kernel_keys();

}  // namespace refocal
