#include "runner/tuner.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "runner/readings.hpp"

namespace refocal {
namespace {

/// A smaller gain is within the noise of a short sample, and not worth tying a pipeline to one machine.
constexpr double kWorthwhileGain = 1.05;
constexpr int kRematches = 3;
/// A search takes fewer samples than this, which leaves some time for setting up.
constexpr double kSamplesPerSearch = 32;

class TuningSearch {
 public:
  TuningSearch(const TimeTuning& time, double seconds) : time_(time), slot_(seconds / kSamplesPerSearch) {
    time_({}, slot_);  // Brings the input into the cache, and sets up the device.
    deadline_ = now() + seconds * 3 / 4;
    measure({});
  }

  void vary(std::optional<Index> Tuning::* setting, const std::vector<Index>& values) {
    const std::size_t base = result_.best;
    for (const Index value : values) {
      if (now() > deadline_) return;
      Tuning tuning = result_.trials[base].tuning;
      tuning.*setting = value;
      const double seconds = measure(tuning);
      if (seconds * kWorthwhileGain < result_.trials[base].seconds() &&
          seconds < result_.trials[result_.best].seconds())
        result_.best = result_.trials.size() - 1;
    }
  }

  /// The fastest of many samples was partly lucky.
  TuningResult conclude() {
    for (int round = 0; round < kRematches && result_.best > 0; ++round) {
      for (TuningTrial* const trial : {&result_.trials.front(), &result_.trials[result_.best]})
        trial->samples.push_back(time_(trial->tuning, slot_));
    }
    if (result_.trials[result_.best].seconds() * kWorthwhileGain >= result_.trials.front().seconds()) result_.best = 0;
    return result_;
  }

 private:
  double measure(const Tuning& tuning) {
    result_.trials.push_back({tuning, {time_(tuning, slot_)}});
    return result_.trials.back().seconds();
  }

  const TimeTuning& time_;
  double slot_;
  double deadline_ = 0;
  TuningResult result_;
};

Json describe_trial(const TuningTrial& trial, Index input_bytes) {
  Json json{{"seconds", trial.seconds()}, {"bytes_per_second", static_cast<double>(input_bytes) / trial.seconds()}};
  for (const auto& [key, value] : tuning_keys(trial.tuning)) json[key] = Json::parse(value);
  return json;
}

}  // namespace

double TuningTrial::seconds() const {
  std::vector<double> sorted = samples;
  std::ranges::sort(sorted);
  return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

TuningResult search_tunings(const TimeTuning& time, Index cores, double seconds) {
  TuningSearch search(time, seconds);
  search.vary(&Tuning::streams, {1, 2, 4, 8, 16, 24});
  search.vary(&Tuning::chunk_bytes, {4 * kMiB, 64 * kMiB, 8 * kMiB, 32 * kMiB, 16 * kMiB, kMiB, 128 * kMiB});
  std::vector<Index> fewer{cores * 3 / 4, cores / 2, cores / 4};
  fewer.erase(std::unique(fewer.begin(), fewer.end()), fewer.end());
  std::erase(fewer, 0);
  search.vary(&Tuning::threads, fewer);
  return search.conclude();
}

TuningResult tune(const Lowering& lowering, Source& source, const MakeSink& make_sink, const EngineSettings& settings,
                  Monitor& monitor, double seconds) {
  if (source.spec().elements() == 0 || lowering.result().spec.elements() == 0)
    throw InputError("an empty array has nothing to tune");
  std::optional<Engine> engine;
  std::optional<Index> engine_threads;
  const auto time = [&](const Tuning& tuning, double slot) {
    EngineSettings tried = settings;
    tried.streams = tuning.streams;
    tried.chunk_bytes = tuning.chunk_bytes;
    tried.threads = tuning.threads;
    if (!engine || std::exchange(engine_threads, tuning.threads) != tuning.threads) engine.emplace(tried);
    Job job = engine->prepare(lowering.graph, tried);
    Readings readings(lowering);
    const auto sample = [&](double time_left) {
      std::vector<std::shared_ptr<Sink>> owners;
      std::vector<Sink*> outputs;
      outputs.reserve(lowering.outputs.size());
      for (const Lowering::Output& output : lowering.outputs)
        outputs.push_back(owners.emplace_back(make_sink(output.spec)).get());
      return job.sample(lowering.sources(source), readings.sinks(outputs), monitor, time_left);
    };
    sample(0);  // The first sample allocates the buffers.
    // A short job is repeated.
    TuningTrial repeats;
    for (const double end = now() + slot; repeats.samples.empty() || now() + repeats.seconds() < end;)
      repeats.samples.push_back(sample(slot));
    return repeats.seconds();
  };
  return search_tunings(time, available_threads(), seconds);
}

std::vector<std::pair<std::string, std::string>> tuning_keys(const Tuning& tuning) {
  constexpr const char* kAuto = R"("auto")";
  const auto count = [&](std::optional<Index> value) { return value ? std::to_string(*value) : kAuto; };
  return {{"streams", count(tuning.streams)},
          {"chunk", tuning.chunk_bytes ? text(R"("{}")", format_bytes(*tuning.chunk_bytes)) : kAuto},
          {"threads", count(tuning.threads)}};
}

Json describe_tuning(const TuningResult& result, Index input_bytes) {
  Json json{{"best", describe_trial(result.trials[result.best], input_bytes)}};
  for (const TuningTrial& trial : result.trials) json["trials"].push_back(describe_trial(trial, input_bytes));
  return json;
}

}  // namespace refocal
