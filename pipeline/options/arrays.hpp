#pragma once

#include <memory>
#include <vector>

#include "engine/core/axis.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// The most elements in an option that is held whole, such as a kernel.
inline constexpr Index kMaxOptionElements = Index{1} << 24;

/// A small array, at full precision.
struct HostArray {
  Shape shape;
  std::vector<Number> values;
  bool complex = false;

  /// The real parts.
  [[nodiscard]] std::vector<double> reals() const;
};

/// An array that is streamed, with what its file says of its axes.
struct LabelledSource {
  std::unique_ptr<Source> source;
  std::vector<Axis> axes;
};

/// Opens the arrays that options name, so that stages know no file format.
class ArrayLoader : public Interface {
 public:
  /// A relative address starts in `folder`. Throws InputError.
  virtual std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) = 0;

  /// Opens a further input of the pipeline, with its axes.
  virtual LabelledSource open_further_input(const std::string& address, const std::filesystem::path& folder) {
    return {open(address, folder)};
  }

  /// What the file of an array that has been opened gives as its unit, if anything.
  virtual std::string unit_of(const std::string& /*address*/, const std::filesystem::path& /*folder*/) { return {}; }

  /// All that a graph depends on, besides options and shapes, comes through these two.
  virtual HostArray read(const std::string& address, const std::filesystem::path& folder);
  virtual std::string read_text(const std::filesystem::path& file);
};

/// For a pipeline that must not name any.
class NoArrays final : public ArrayLoader {
 public:
  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
};

/// Reads a number, a nested list, a range { from, to, count } or "file:/dataset". All elements must be finite.
HostArray as_array(const Value& value, ArrayLoader& loader);

/// Refuses one that is complex or empty, or that its file gives in a unit such as millimetres.
HostArray as_real_array(const Value& value, ArrayLoader& loader);

/// Takes the forms of as_array, for an array that is streamed, and may so be large and hold NaN and Inf.
std::unique_ptr<Source> as_source(const Value& value, ArrayLoader& loader);

/// As as_source, for a further input of the pipeline, whose axes are kept.
LabelledSource as_input(const Value& value, ArrayLoader& loader);

/// The number, or the list of a few numbers, in the file that `address` names.
Value load_numbers(const Option& option, const Value& address, ArrayLoader& loader);

/// The real parts as a number or as nested lists, each with the key and the origin of `blank`.
Value to_lists(const Value& blank, const HostArray& array);

const OptionTable& range_keys();

/// Reads a real number, which gives no axis, or a real vector of either orientation, which gives one.
HostArray as_vector(const Value& value, ArrayLoader& loader);

}  // namespace refocal
