#include "api/context.hpp"

#include <nlohmann/json.hpp>

#include <atomic>
#include <thread>

#include "api/loader.hpp"
#include "api/settings.hpp"
#include "engine/backends/cuda/caller.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/stores.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/readings.hpp"
#include "runner/tuner.hpp"

namespace refocal::api {

struct Station {
  static constexpr std::size_t kMaxJobs = 16;

  explicit Station(const EngineSettings& settings) : engine(settings) {}

  std::timed_mutex mutex;
  /// The thread whose turn it is.
  std::atomic<std::thread::id> holder;
  Engine engine;
  /// By all that their plans and constants depend on.
  RecentCache<std::string, std::shared_ptr<Job>> jobs{kMaxJobs};
};

namespace {

/// Has a station to itself. The wait for that can be cancelled.
class StationTurn final : public Interface {
 public:
  StationTurn(Station& station, const CallerMonitor& monitor) : station_(station) {
    if (station.holder == std::this_thread::get_id())
      throw InputError(text("a callback cannot use {} while the run that called it does", station.engine.id()));
    while (!station.mutex.try_lock_for(std::chrono::milliseconds(50))) monitor.poll();
    station.holder = std::this_thread::get_id();
  }

  ~StationTurn() override {
    station_.holder = std::thread::id();
    station_.mutex.unlock();
  }

 private:
  Station& station_;
};

class PipelineJob final : public CallerJob {
 public:
  PipelineJob(std::shared_ptr<Station> station, std::shared_ptr<Job> job, Lowering lowering, Document document,
              FileStamps stamps, refocal_order order)
      : station_(std::move(station)),
        job_(std::move(job)),
        lowering_(std::move(lowering)),
        document_(std::move(document)),
        stamps_(std::move(stamps)),
        order_(order),
        outline_(describe_plan(lowering_, station_->engine, job_->plan())) {
    // Spelling out the coordinates can take longer than a run, so it is done once.
    if (outline_.contains("axes")) axes_ = text(R"("axes":{},)", to_text(outline_["axes"]));
    outline_.erase("axes");
  }

  [[nodiscard]] refocal_array result() const override { return to_caller(lowering_.result().spec, order_); }

  [[nodiscard]] bool is_current() const override { return stamps_.are_current(); }

  std::string run(const refocal_array* input, const refocal_array& output, CallerMonitor& monitor) override {
    if (input == nullptr) throw InputError("the input is null");
    const CallerArray from = expect_array(*input, order_, "the input", lowering_.input());
    const CallerArray to = expect_array(output, order_, "the output", lowering_.result().spec);
    const StationTurn turn(*station_, monitor);
    make_safe(from, to);
    const std::unique_ptr<Source> source = from.source();
    Readings readings(lowering_);
    const RunReport report = job_->run(lowering_.sources(*source), readings.sinks({to.sink().get()}), monitor);

    Json json = outline_;
    add_times(json, report);
    add_readings(json, readings.all());
    const Origin viewer{.column_major = order_ == REFOCAL_COLUMN_MAJOR};
    for (const std::string& warning :
         explain(report.diagnostics, lowering_, lowering_.sources(*source), viewer, [&] { monitor.poll(); })) {
      monitor.warn("data", warning);
      json["warnings"].push_back(warning);
    }
    return to_text(json).insert(1, axes_);
  }

 private:
  /// Refuses arrays that the run would spoil or could not reach, and waits for those that the caller is still
  /// computing.
  void make_safe(const CallerArray& input, const CallerArray& output) const {
    const Engine& engine = station_->engine;
    if (engine.was_reset()) throw RunError("the GPU has been reset since this job was prepared; prepare it again");
    std::vector<const CallerArray*> arrays{&output, &input};
    for (const auto& named : document_.arrays) arrays.push_back(&named.second);
    bool any_on_gpu = false;
    for (const CallerArray* array : arrays) {
      if (array != &output && output.overlaps(*array)) throw InputError("the output overlaps an input");
      const std::optional<int> gpu = array->gpu();
      if (!gpu) continue;
      for (const Device* const device : engine.devices()) {
        if (device->id() != name_gpus({*gpu}))
          throw InputError(text("an array on cuda:{} cannot be processed on {}", *gpu, engine.id()));
      }
      any_on_gpu = true;
    }
    engine.device().activate();
    if (any_on_gpu) cuda::wait_for_caller();
  }

  std::shared_ptr<Station> station_;
  std::shared_ptr<Job> job_;
  Lowering lowering_;
  Document document_;
  FileStamps stamps_;
  refocal_order order_;
  /// What every report has: the plan, and as text the member for the axes.
  Json outline_;
  std::string axes_;
};

/// A column-major input gains axes of length 1 until the stages have enough.
Lowering lower(const Pipeline& pipeline, const CallerArray& input, refocal_order order, ArrayLoader& loader) {
  for (std::size_t rank = input.spec().rank();; ++rank) {
    try {
      return pipeline.lower(input.with_rank(rank).spec(), loader);
    } catch (const TooFewAxes&) {
      if (order != REFOCAL_COLUMN_MAJOR || rank == kMaxAxes) throw;
    }
  }
}

}  // namespace

std::shared_ptr<Station> CallerContext::station_for(const EngineSettings& settings, const CallerMonitor& monitor) {
  const std::lock_guard lock(mutex_);
  stations_.erase_if([](const auto& station) { return station->engine.was_reset(); });
  const auto& station =
      stations_.find_or_make({settings.device, settings.threads}, [&] { return std::make_shared<Station>(settings); });
  const std::string& reason = station->engine.why_no_gpu();
  if (!reason.empty() && !std::exchange(told_of_cpu_, true)) monitor.warn("cpu", "using the CPU: " + reason);
  return station;
}

std::unique_ptr<CallerJob> CallerContext::prepare(const PipelineBuilder& builder, const refocal_array& input,
                                                  const CallerMonitor& monitor) {
  const CallerArray given(input, builder.order(), "the input");
  Document document = builder.document();
  const Pipeline pipeline(document.value);
  RecordingLoader loader(document, monitor);
  Lowering lowering = lower(pipeline, given, builder.order(), loader);
  for (const std::string& warning : lowering.warnings) monitor.warn("pipeline", warning);
  const EngineSettings settings = settings_for(pipeline, given, document);
  const std::string key = text("{} {}\n{}\n{}", lowering.input().describe(), settings.is_resident,
                               format_document(document.value), loader.record());

  const std::shared_ptr<Station> station = station_for(settings, monitor);
  const StationTurn turn(*station, monitor);
  const std::shared_ptr<Job> job = station->jobs.find_or_make(
      key, [&] { return std::make_shared<Job>(station->engine.prepare(lowering.graph, settings)); });
  return std::make_unique<PipelineJob>(station, job, std::move(lowering), std::move(document), loader.stamps(),
                                       builder.order());
}

std::string tune_for_caller(const PipelineBuilder& builder, const refocal_array& input, double seconds,
                            CallerMonitor& monitor) {
  if (!(seconds > 0 && std::isfinite(seconds))) throw InputError(text("the seconds must be positive, not {}", seconds));
  const CallerArray given(input, builder.order(), "the input");
  const Document document = builder.document();
  const Pipeline pipeline(document.value);
  RecordingLoader loader(document, monitor);
  const Lowering lowering = lower(pipeline, given, builder.order(), loader);
  const std::unique_ptr<Source> source = given.seen_as(lowering.input()).source();
  if (given.gpu()) throw InputError("tuning needs an array on the host, as it is the copies that it tunes");
  const auto make_sink = [](const ArraySpec& spec) {
    const auto store = std::make_shared<Store>(make_memory_store(spec));
    return std::shared_ptr<Sink>(store, store->sink.get());
  };
  const TuningResult result =
      tune(lowering, *source, make_sink, settings_for(pipeline, given, document), monitor, seconds);
  return to_text(describe_tuning(result, source->spec().bytes()));
}

}  // namespace refocal::api
