#pragma once

#include "engine/core/index.hpp"

namespace refocal {

/// The properties of a card from which chunks and kernels are chosen.
struct GpuTraits {
  /// The compute capability, written as 90 for 9.0.
  int capability = 0;
  Index shared_bytes_per_block = 0;
  Index shared_bytes_per_multiprocessor = 0;
  Index cache_bytes = 0;
  /// The peak rate of multiply-adds in single precision.
  double operations_per_second = 0;
  /// How many times as long one takes in double: 2 on cards for data centres, and 64 on a GeForce.
  double cost_of_double = 1;
  /// Whether the card drives a display, so that the system ends a kernel that runs for some seconds.
  bool has_watchdog = false;
  int multiprocessors = 0;
  /// Whether it takes cooperative launches, in which all blocks can wait for each other.
  bool can_cooperate = false;
};

}  // namespace refocal
