#pragma once

#include "ops/strided_index.hpp"
#include "stages/focus/backproject/geometry/element.hpp"
#include "stages/focus/backproject/geometry/image.hpp"
#include "stages/focus/backproject/geometry/medium.hpp"

namespace refocal::backproject {

/// An option's values, broadcast over the traces. It is empty if the option was left out.
template <class T>
struct PerTrace {
  std::vector<T> values;
  StridedIndex index{{}, {}};

  [[nodiscard]] bool empty() const { return values.empty(); }
  [[nodiscard]] T operator[](Index trace) const { return values[index.offset(trace)]; }
};

/// The way out from the sources, or back to the receivers.
struct Leg {
  /// "tx" or "rx", with which the names of its options start.
  std::string name;
  Wave wave = Wave::spherical;
  /// For plane waves these are directions. With `times` there may be none.
  PerTrace<Point> positions;
  PerTrace<Point> foci;
  PerTrace<Point> normals;
  Aperture<double> aperture;
  /// The user's own seconds (elements..., image...), if any, and each trace's element among them.
  std::shared_ptr<Source> times;
  PerTrace<Index> rows;

  [[nodiscard]] Element<double> element(Index trace) const;
};

/// How the traces were sent and received.
struct Geometry {
  /// The input's axes that hold traces, in the order in which traces are numbered: first the kept, then the summed.
  std::vector<std::size_t> axes;
  Shape shape;
  std::size_t kept = 0;
  Medium medium;
  Leg back;
  /// There is none if the wave goes only one way, or if each trace is sent from its receiver.
  std::optional<Leg> out;
  bool is_one_way = false;
  PerTrace<double> delays;
  PerTrace<double> reference_ranges;
  PerTrace<Number> weights;

  [[nodiscard]] Index traces() const { return element_count(shape); }
  [[nodiscard]] double speed() const { return medium.reference_speed; }
  [[nodiscard]] std::vector<const Leg*> legs() const { return out ? std::vector{&back, &*out} : std::vector{&back}; }
  [[nodiscard]] bool has_times() const { return back.times || (out && out->times); }
  /// What a trace's delay and reference range add to every path, in metres.
  [[nodiscard]] double extra_path(Index trace) const { return speed() * delays[trace] - 2 * reference_ranges[trace]; }
  [[nodiscard]] double longest_extra_path() const;
};

/// Throws InputError for bad options, and if the arrays do not fit `input`. An image that was not given takes its shape
/// from the user's tables. `frequency` sets the width of a beam's waist.
Geometry read_geometry(const Options& options, const Shape& input, double frequency, Image& image, ArrayLoader& loader,
                       std::vector<std::string>& warnings);

}  // namespace refocal::backproject
