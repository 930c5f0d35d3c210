#pragma once

#include "stages/focus/backproject/geometry/geometry.hpp"
#include "stages/focus/backproject/geometry/positions.hpp"

namespace refocal::backproject {

/// An option's array, before it is broadcast over the traces. `value` is null if the option was left out.
template <class T>
struct Given {
  const Value* value = nullptr;
  Shape shape;
  std::vector<T> values;
  /// The axes that the user's array has after `shape`.
  Shape suffix;
};

/// What the options say of the sources, or of the receivers. Indices have been looked up.
struct LegOptions {
  std::string name;
  Wave wave = Wave::spherical;
  Given<Point> positions;
  Given<Point> foci;
  Given<Point> normals;
  Given<Index> indices;
  const Value* times_option = nullptr;
  std::shared_ptr<Source> times;

  [[nodiscard]] bool is_given() const { return positions.value != nullptr || times != nullptr; }

  /// Each trace's element in `times`. It throws InputError if their last axes are not the image's.
  [[nodiscard]] Given<Index> rows(const Shape& image) const;
};

/// `name` is "tx" or "rx". It throws InputError.
LegOptions read_leg_options(const std::string& name, const Options& options, const Image& image, ArrayLoader& loader,
                            std::vector<std::string>& warnings);

}  // namespace refocal::backproject
