#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "engine/runtime/endpoint.hpp"
#include "refocal/refocal.h"

namespace refocal::api {

/// An array of the C interface that has been checked, with its shape in file order.
class CallerArray {
 public:
  /// `role` is what messages call it. Throws InputError.
  CallerArray(const refocal_array& array, refocal_order order, const std::string& role);

  /// A column-major array has none of its slowest axes of length 1, but at least one axis.
  [[nodiscard]] const ArraySpec& spec() const { return spec_; }

  /// Whether it has this type and shape, but for slowest axes of length 1 in column-major order.
  [[nodiscard]] bool fits(const ArraySpec& wanted) const;

  /// Adds slowest axes of length 1 until there are `rank` axes.
  [[nodiscard]] CallerArray with_rank(std::size_t rank) const;
  /// With the axes of a spec that it fits, which may be none.
  [[nodiscard]] CallerArray seen_as(const ArraySpec& wanted) const;

  /// The GPU on which it lies, if it does.
  [[nodiscard]] std::optional<int> gpu() const;

  /// Whether writing this array could change `input`: at the same addresses, or through a second mapping of a file.
  [[nodiscard]] bool overlaps(const CallerArray& input) const;

  /// Whether writing this array changes one of these files, through a mapping.
  [[nodiscard]] bool lies_in(const std::vector<std::filesystem::path>& files) const;

  /// The same values in the host's memory, which the result and its copies own. Throws InputError if they do not fit.
  [[nodiscard]] CallerArray copy(const std::string& role) const;

  /// Both go to the caller's memory where it lies.
  [[nodiscard]] std::unique_ptr<Source> source() const;
  [[nodiscard]] std::unique_ptr<Sink> sink() const;

 private:
  [[nodiscard]] Index bytes_at_each_pointer() const;
  /// None for a callback, and two if real and imaginary parts lie apart.
  [[nodiscard]] std::vector<std::span<const std::byte>> memory() const;

  refocal_array array_;
  refocal_order order_;
  ArraySpec spec_;
  /// Null unless this is a copy.
  std::shared_ptr<const Buffer> owned_;
};

/// The type and the shape as the caller sees them, with no memory.
refocal_array to_caller(const ArraySpec& spec, refocal_order order);

}  // namespace refocal::api
