#pragma once

// Finds the streams, chunk size and threads that suit a job, by timing a sample of it.

#include <functional>

#include "engine/engine.hpp"
#include "runner/report.hpp"

namespace refocal {

/// What is left out is "auto".
struct Tuning {
  std::optional<Index> streams;
  std::optional<Index> chunk_bytes;
  std::optional<Index> threads;

  bool operator==(const Tuning&) const = default;
};

struct TuningTrial {
  Tuning tuning;
  /// The seconds that the whole job would take, by each measurement.
  std::vector<double> samples;

  /// The median of the samples.
  [[nodiscard]] double seconds() const;
};

/// Gives the seconds that the whole job would take, after measuring for about this many.
using TimeTuning = std::function<double(const Tuning&, double seconds)>;

struct TuningResult {
  /// The first is all "auto".
  std::vector<TuningTrial> trials;
  /// The first trial, unless another is clearly faster.
  std::size_t best = 0;
};

/// Varies one setting after another, and then times the best against "auto" again. `cores` is the most threads to try.
TuningResult search_tunings(const TimeTuning& time, Index cores, double seconds);

/// Gives a new place for an output each time, as a real run has.
using MakeSink = std::function<std::shared_ptr<Sink>(const ArraySpec&)>;

TuningResult tune(const Lowering& lowering, Source& source, const MakeSink& make_sink, const EngineSettings& settings,
                  Monitor& monitor, double seconds);

inline constexpr double kTuningSeconds = 10;

/// Each key of [engine], with its value as TOML.
std::vector<std::pair<std::string, std::string>> tuning_keys(const Tuning& tuning);

/// With `trials`, and `best`. Each has the three keys, `seconds` and `bytes_per_second`.
Json describe_tuning(const TuningResult& result, Index input_bytes);

}  // namespace refocal
