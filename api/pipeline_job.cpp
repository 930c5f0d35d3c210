#include "api/pipeline_job.hpp"

#include <nlohmann/json.hpp>

#include "api/device_source.hpp"
#include "engine/backends/cuda/caller.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "pipeline/scope.hpp"
#include "runner/readings.hpp"
#include "runner/report.hpp"

namespace refocal::api {
namespace {

/// The caller's arrays for one run.
struct BoundArrays {
  /// One for each of the graph's first inputs: the main one, and the further ones. One that the job has is left out.
  std::vector<std::optional<CallerArray>> inputs;
  std::vector<CallerArray> outputs;
};

class PipelineJob final : public CallerJob {
 public:
  PipelineJob(std::shared_ptr<SharedEngine> shared, std::shared_ptr<Job> job, LoweredPipeline lowered)
      : shared_(std::move(shared)), job_(std::move(job)), lowered_(std::move(lowered)) {
    for (const Value& further : lowered_.document.further_inputs()) input_names_.push_back(further.key);
    for (std::size_t index = 0; index < lowering().outputs.size(); ++index)
      output_names_.push_back(lowered_.output_name(index));
    Json plan = describe_plan(lowering(), shared_->engine, job_->plan());
    plan.erase("warnings");
    // For a lone stage these only repeat the rest, and decoding them would be much of a small call from MATLAB.
    if (lowered_.order == REFOCAL_COLUMN_MAJOR && lowering().stages.size() == 1 && !has_named_outputs()) {
      plan.erase("graph");
      plan.erase("outputs");
    }
    report_head_ = to_text(plan);
    report_head_.back() = ',';
  }

  [[nodiscard]] const std::vector<std::string>& output_names() const override { return output_names_; }

  [[nodiscard]] bool has_named_outputs() const override {
    return std::ranges::any_of(lowering().outputs, &Lowering::Output::is_stored_by_name);
  }

  [[nodiscard]] refocal_array output(std::size_t index) const override {
    return to_caller(lowering().outputs[index].spec, lowered_.order);
  }

  [[nodiscard]] bool is_current() const override { return lowered_.files.are_current(); }

  void check_output(const CallerArray& output) const override {
    for (const auto& [address, dataset] : lowered_.files.datasets) {
      if (!dataset->is_held() && output.lies_in(dataset->header().files))
        throw InputError(text("the output overlaps an input: it lies in the file of {}", address));
    }
  }

  [[nodiscard]] Buffer take_pinned(Index bytes) override {
    // The system cannot swap pinned memory out, so the pool leaves most of what is free.
    constexpr Index kFreeBytesPerPinned = 4;
    static const Index kAutomaticCap = platform::available_memory() / kFreeBytesPerPinned;
    Device& device = shared_->engine.device();
    if (device.backend() != Backend::cuda || shared_->engine.was_reset()) return {};
    const Index spare = lowered_.settings.host_memory.value_or(kUnlimited) - job_->plan().peak.host;
    return shared_->pinned_results->take(bytes, std::min(kAutomaticCap, spare), device);
  }

  std::string run(Bindings inputs, Bindings outputs, CallerMonitor& monitor) override {
    const BoundArrays arrays = bind(inputs, outputs);
    const SharedEngineLock lock(*shared_, monitor);
    make_safe(arrays);
    // A job that runs twice is likely to run often.
    if (++runs_ == 2) keep_options_on_gpu();
    // The run's further inputs stand in the lowering while it lasts, so nothing reads those that they replace.
    std::vector<std::shared_ptr<Source>>& side_inputs = lowered_.lowering.side_inputs;
    const std::shared_ptr<void> restorer(nullptr, [&, own = side_inputs](void* /*none*/) mutable {
      side_inputs.swap(own);
      lowered_.files.close();
    });
    for (std::size_t index = 1; index < arrays.inputs.size(); ++index) {
      if (const std::optional<CallerArray>& input = arrays.inputs[index]) side_inputs[index - 1] = input->source();
    }
    const std::optional<CallerArray>& main = arrays.inputs.front();
    REFOCAL_CHECK(main.has_value());
    const std::unique_ptr<Source> source = main->source();
    std::vector<std::unique_ptr<Sink>> owners;
    std::vector<Sink*> sinks;
    sinks.reserve(arrays.outputs.size());
    for (const CallerArray& output : arrays.outputs) sinks.push_back(owners.emplace_back(output.sink()).get());
    Readings readings(lowering());
    const std::vector<Source*> sources = lowering().sources(*source);
    const RunReport report = job_->run(sources, readings.sinks(std::move(sinks)), monitor);
    return describe(report, readings, sources, monitor);
  }

 private:
  [[nodiscard]] const Lowering& lowering() const { return lowered_.lowering; }

  [[nodiscard]] BoundArrays bind(Bindings inputs, Bindings outputs) const {
    BoundArrays arrays;
    const Graph& graph = lowering().graph;
    for (const refocal_array* const array : in_order_of(input_names_, inputs, "input")) {
      const std::size_t index = arrays.inputs.size();
      if (array == nullptr && index == 0) throw InputError("the input is null");
      std::optional<CallerArray>& input = arrays.inputs.emplace_back();
      if (array == nullptr) continue;
      const std::string role = index == 0 ? "the input" : "the input " + input_names_[index];
      input = expect_array(*array, lowered_.order, role, graph.arrays[graph.inputs[index]]);
    }
    for (const refocal_array* const array : in_order_of(output_names_, outputs, "output")) {
      const std::size_t index = arrays.outputs.size();
      const std::string role = has_named_outputs() ? "the output " + output_names_[index] : "the output";
      if (array == nullptr) throw InputError(text("{} has no array to go into", role));
      arrays.outputs.push_back(expect_array(*array, lowered_.order, role, lowering().outputs[index].spec));
    }
    return arrays;
  }

  /// Copies the arrays of options, such as a flat field, to the GPU for good, as far as they fit beside the plan. They
  /// cannot change while the job lasts. Further inputs can, so every run reads those.
  void keep_options_on_gpu() {
    constexpr Index kFreeBytesPerKept = 16;
    const Engine& engine = shared_->engine;
    Device& device = engine.device();
    if (device.backend() != Backend::cuda || engine.devices().size() > 1) return;
    Index room = std::min(device.free_bytes() / kFreeBytesPerKept,
                          lowered_.settings.device_memory.value_or(kUnlimited) - job_->plan().peak.device);
    for (std::shared_ptr<Source>& source : std::span(lowered_.lowering.side_inputs).subspan(input_names_.size() - 1)) {
      const std::optional<Storage<const std::byte>> storage = source->storage();
      const Index bytes = source->spec().bytes();
      if (!storage || storage->kind == MemoryKind::device || bytes == 0 || bytes > room) continue;
      const auto copy = std::make_shared<Buffer>();
      try {
        *copy = device.allocate(bytes);
      } catch (const RunError&) {
        return;  // Another program has taken the room, and the run needs none of it.
      }
      device.copy_now(storage->data, copy->data(), bytes);
      source = make_device_source(source->spec(), copy->data(), copy);
      room -= round_up(bytes, kBufferAlignment);
    }
  }

  /// Those given to the run, and those lent to the pipeline that they do not replace.
  [[nodiscard]] std::vector<const CallerArray*> arrays_read(const BoundArrays& arrays) const {
    std::vector<const CallerArray*> read;
    std::vector<std::string> replaced;
    for (std::size_t index = 0; index < arrays.inputs.size(); ++index) {
      const std::optional<CallerArray>& input = arrays.inputs[index];
      if (!input) continue;
      read.push_back(&*input);
      if (index > 0) replaced.push_back(lowered_.document.further_inputs()[index - 1].text);
    }
    for (const auto& [address, array] : lowered_.document.arrays) {
      if (!contains(replaced, address)) read.push_back(&array);
    }
    return read;
  }

  /// Refuses arrays that the run would spoil or could not reach, and waits for those that the caller is still
  /// computing.
  void make_safe(const BoundArrays& arrays) const {
    const Engine& engine = shared_->engine;
    if (engine.was_reset()) throw RunError("the GPU has been reset since this job was prepared; prepare it again");
    std::vector<const CallerArray*> all = arrays_read(arrays);
    const std::size_t inputs = all.size();
    for (const CallerArray& output : arrays.outputs) {
      for (std::size_t other = 0; other < all.size(); ++other) {
        if (output.overlaps(*all[other]))
          throw InputError(other < inputs ? "the output overlaps an input" : "two outputs overlap");
      }
      check_output(output);
      all.push_back(&output);
    }
    bool any_on_gpu = false;
    for (const CallerArray* array : all) {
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

  [[nodiscard]] std::string describe(const RunReport& report, const Readings& readings,
                                     const std::vector<Source*>& sources, const CallerMonitor& monitor) const {
    Json json{{"warnings", lowering().warnings}};
    add_times(json, report);
    add_readings(json, readings.all());
    const Origin viewer{.column_major = lowered_.order == REFOCAL_COLUMN_MAJOR};
    for (const std::string& warning :
         explain(report, job_->plan(), lowering(), sources, viewer, [&] { monitor.poll(); })) {
      monitor.warn("data", warning);
      json["warnings"].push_back(warning);
    }
    return report_head_ + to_text(json).substr(1);
  }

  std::shared_ptr<SharedEngine> shared_;
  std::shared_ptr<Job> job_;
  LoweredPipeline lowered_;
  std::vector<std::string> input_names_{std::string(kMainInput)};
  std::vector<std::string> output_names_;
  /// The start of every report, as text. Spelling out the coordinates can take longer than a run, so it is done once.
  std::string report_head_;
  Index runs_ = 0;
};

}  // namespace

std::unique_ptr<CallerJob> make_pipeline_job(std::shared_ptr<SharedEngine> shared, std::shared_ptr<Job> job,
                                             LoweredPipeline lowered) {
  return std::make_unique<PipelineJob>(std::move(shared), std::move(job), std::move(lowered));
}

}  // namespace refocal::api
