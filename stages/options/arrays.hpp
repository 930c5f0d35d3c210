#pragma once

#include <memory>
#include <vector>

#include "engine/runtime/scan.hpp"
#include "stages/options/value.hpp"

namespace refocal {

/// The most elements in an option that is held whole, such as a kernel.
inline constexpr Index kMostOptionElements = Index{1} << 24;

/// A small array, at full precision.
struct HostArray {
  Shape shape;
  std::vector<Number> values;
  bool complex = false;
};

/// Opens the arrays that options name, so that stages know no file format.
class ArrayLoader : public Interface {
 public:
  /// A relative address starts in `folder`. Throws InputError.
  virtual std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) = 0;
};

/// For a pipeline that must not name any.
class NoArrays final : public ArrayLoader {
 public:
  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
};

/// Reads a number, a nested list, a range { from, to, count } or "file:/dataset". All elements must be finite.
HostArray as_array(const Value& value, ArrayLoader& loader);

/// Reads a real number, which gives no axis, or a real vector of either orientation, which gives one.
HostArray as_vector(const Value& value, ArrayLoader& loader);

}  // namespace refocal
