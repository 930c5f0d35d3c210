#include "simulate/scan.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "engine/core/error.hpp"
#include "simulate/random.hpp"

namespace refocal::simulate {
namespace {

template <class Part>
std::vector<std::byte> stored_as(const std::vector<double>& values) {
  std::vector<std::byte> bytes(values.size() * sizeof(Part));
  for (std::byte* next = bytes.data(); double value : values) {
    using Limits = std::numeric_limits<Part>;
    if constexpr (Limits::is_integer) value = std::clamp<double>(std::round(value), Limits::min(), Limits::max());
    const auto part = static_cast<Part>(value);
    std::memcpy(next, &part, sizeof part);
    next += sizeof part;
  }
  return bytes;
}

Scan store_parts(std::vector<Axis> axes, const std::vector<double>& parts, DType type) {
  Scan scan{{lengths_of(axes), type}, {}, std::move(axes)};
  if (type.scalar == Scalar::int16) scan.samples = stored_as<std::int16_t>(parts);
  if (type.scalar == Scalar::uint16) scan.samples = stored_as<std::uint16_t>(parts);
  if (type.scalar == Scalar::float32) scan.samples = stored_as<float>(parts);
  REFOCAL_CHECK(std::ssize(scan.samples) == scan.spec.bytes());
  return scan;
}

}  // namespace

Scan record(std::vector<Axis> axes, const std::vector<double>& values, Scalar type) {
  return store_parts(std::move(axes), values, {type});
}

Scan record_real(std::vector<Axis> axes, const Samples& samples, const Digitiser& digitiser) {
  Random random;
  std::vector<double> counts;
  for (const std::complex<double> sample : samples)
    counts.push_back(digitiser.offset + digitiser.gain * (sample.real() + random.normal(digitiser.noise)));
  return record(std::move(axes), counts, Scalar::int16);
}

Scan record_complex(std::vector<Axis> axes, const Samples& samples, double noise, Index seed) {
  Random random(seed);
  std::vector<double> parts;
  for (const std::complex<double> sample : samples)
    parts.insert(parts.end(), {sample.real() + random.normal(noise), sample.imag() + random.normal(noise)});
  return store_parts(std::move(axes), parts, {Scalar::float32, true});
}

Axis stepped_axis(const char* name, Index count, double step, const char* unit) {
  return {name, unit, evenly(0, static_cast<double>(count - 1) * step, count)};
}

Axis time_axis(const Recording& recording) {
  return {"t", "s", evenly(recording.start_time, recording.time_of(recording.samples - 1), recording.samples)};
}

Shape lengths_of(const std::vector<Axis>& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.push_back(std::ssize(axis.coordinates));
  return shape;
}

Reading positions(const char* name, const std::vector<Point>& points) {
  return {name, "m", {std::ssize(points), 3}, coordinates_of(points)};
}

Reading sources(const char* name, const std::vector<Point>& points, const char* unit) {
  return {name, unit, {std::ssize(points), 1, 3}, coordinates_of(points)};
}

Reading list_of(const char* name, const char* unit, const std::vector<double>& values) {
  return {name, unit, {std::ssize(values)}, values};
}

}  // namespace refocal::simulate
