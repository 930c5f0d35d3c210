#pragma once

#include "ops/fft/band.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// How traces were sampled in time, and what is used of them.
struct Sampling {
  Index samples = 0;
  double rate = 0;
  double start = 0;
  double carrier = 0;
  Band band;
  /// Makes an analytic signal of a band's positive half: 2 for real samples, and 1 for complex ones.
  double gain = 1;
  bool demean = false;

  [[nodiscard]] double time_of(double sample) const { return start + sample / rate; }
  [[nodiscard]] double end() const { return time_of(static_cast<double>(samples - 1)); }
};

/// The options that read_sampling reads.
OptionTable sampling_options(bool required);

/// Throws InputError for a band that such samples cannot hold. `traces` has its samples along the last axis.
Sampling read_sampling(const Options& options, const ArraySpec& traces, std::vector<std::string>& warnings);

/// For a stage that was given `frequency`. Throws InputError if it has options for time samples too.
void refuse_time_options(const Options& options);

/// Ends a message about a grid that lies elsewhere than the echoes.
inline constexpr const char* kUnitsHint = "lengths are in metres and times in seconds: were millimetres given?";

/// If the echoes cover less than this share of a grid, a mistake in the units is likely.
inline constexpr double kSuspectShare = 0.02;

}  // namespace refocal
