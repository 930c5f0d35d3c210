#pragma once

#include <random>

#include "engine/core/index.hpp"

namespace refocal::simulate {

/// The same seed gives the same numbers, so a scene is the same each time.
class Random {
 public:
  explicit Random(Index seed = 1) : bits_(seed) {}

  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(bits_); }
  double normal(double deviation) { return deviation * normal_(bits_); }
  /// How many photons arrive, when so many are expected.
  double photons(double mean) { return mean > 0 ? std::poisson_distribution(mean)(bits_) : 0; }

 private:
  std::mt19937_64 bits_;
  std::normal_distribution<double> normal_;
};

}  // namespace refocal::simulate
