#pragma once

// A simulated scan as an instrument would store it.

#include "engine/core/axis.hpp"
#include "simulate/echoes.hpp"

namespace refocal::simulate {

struct Scan {
  ArraySpec spec;
  std::vector<std::byte> samples;
  std::vector<Axis> axes;
  /// What the pipeline needs besides the samples, such as positions, and the true answer.
  std::vector<Reading> beside;
};

/// Stores values as real numbers of this type. Integers are rounded, and saturate as in a digitiser.
Scan record(std::vector<Axis> axes, const std::vector<double>& values, Scalar type);

/// Turns volts into 16-bit counts.
struct Digitiser {
  /// The standard deviation, in volts.
  double noise = 0;
  double gain = 1;
  /// In counts.
  double offset = 0;
};

/// Stores the real parts.
Scan record_real(std::vector<Axis> axes, const Samples& samples, const Digitiser& digitiser);

/// Adds noise of this standard deviation to each part, and stores complex64.
Scan record_complex(std::vector<Axis> axes, const Samples& samples, double noise, Index seed = 1);

/// An axis whose coordinates are 0, step, 2 step and so on.
Axis stepped_axis(const char* name, Index count, double step = 1, const char* unit = "");

Axis time_axis(const Recording& recording);

Shape lengths_of(const std::vector<Axis>& axes);

/// An array of N x 3.
Reading positions(const char* name, const std::vector<Point>& points);

/// An array of N x 1 x 3, so that a pipeline pairs each point with all the receivers.
Reading sources(const char* name, const std::vector<Point>& points, const char* unit = "m");

Reading list_of(const char* name, const char* unit, const std::vector<double>& values);

}  // namespace refocal::simulate
