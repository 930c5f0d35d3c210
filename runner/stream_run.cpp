#include "runner/stream_run.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/slice.hpp"
#include "engine/core/text.hpp"
#include "runner/report.hpp"

namespace refocal {
namespace {

LivePlan plan_stream(const Lowering& lowering, const Engine& engine, EngineSettings settings) {
  REFOCAL_CHECK(lowering.endless != nullptr);
  // The large chunks that suit a whole array on the GPU, or a file, would only delay a stream.
  const bool is_resident = std::exchange(settings.is_resident, false);
  settings.between_files = false;
  return make_live_plan(lowering.graph, *lowering.endless, engine.limits_for(lowering.graph, settings), is_resident);
}

std::vector<Source*> further_sources(const Lowering& lowering) {
  std::vector<Source*> sources;
  for (const auto& source : lowering.side_inputs) sources.push_back(source.get());
  return sources;
}

}  // namespace

ArraySpec StreamOutput::block(Index frames) const {
  ArraySpec result = spec;
  if (axis) result.shape[*axis] = frames;
  return result;
}

std::vector<Axis> StreamOutput::axes_of(Interval frames) const {
  std::vector<Axis> result = axes;
  if (!axis || !axes[*axis].is_known()) return result;
  const bool is_listed = frames.end() <= std::ssize(axes[*axis].coordinates);
  result[*axis] =
      is_listed ? slice_axes(axes, {{*axis, frames.begin, 1, frames.size}}).front() : even_axis(axes[*axis], frames);
  return result;
}

StreamRun::StreamRun(StreamLowering lowered, const EngineSettings& settings, Monitor& monitor)
    : lowering_(std::move(lowered.lowering)),
      engine_(settings),
      job_(plan_stream(lowering_, engine_, settings), engine_.device(), engine_.executor(), further_sources(lowering_),
           settings.scratch.value_or(""), monitor) {
  for (const Lowering::Output& output : lowering_.outputs)
    outputs_.push_back({.name = output.name, .axes = output.axes});
  for (const ReadingArray& reading : lowering_.readings)
    outputs_.push_back({.name = reading.name, .is_reading = true, .unit = reading.unit});
  const Flow& flow = job_.plan().flow;
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    StreamOutput& output = outputs_[index];
    const Ending::Result result = lowered.ending ? lowered.ending->results[index] : Ending::Result{.output = index};
    output.axis = result.output ? flow.arrays[flow.graph.outputs[*result.output]].axis : result.axis;
    output.spec = result.output ? flow.graph.arrays[flow.graph.outputs[*result.output]] : result.spec;
    output.spec = output.block(0);
    output.axes.resize(output.spec.rank());
    output.is_provisional = !result.output || result.waits_for_head;
  }
  if (lowered.ending) closing_ = std::make_unique<ClosingRun>(lowered.ending, job_, engine_, settings, monitor);
}

LiveJob::State StreamRun::wait(double seconds) {
  if (!closing_) return job_.wait(seconds);
  const LiveJob::State state = closing_->wait(seconds);
  const std::lock_guard lock(mutex_);
  for (std::size_t index = 0; StreamOutput & output : outputs_) {
    const ClosingRun::Result* const made = closing_->result(index++);
    if (made == nullptr) continue;
    output.spec = made->store.source->spec();
    output.spec = output.block(0);
    if (!output.is_reading) output.axes = made->axes;
  }
  return state;
}

std::vector<ResultBlock> StreamRun::pull(double seconds) {
  std::vector<ResultBlock> blocks;
  if (wait(seconds) != LiveJob::State::ready) return blocks;
  for (const Interval frames : ready()) {
    const ArraySpec spec = outputs_[blocks.size()].block(frames.size);
    Buffer data = allocate_bytes(frames.size > 0 ? spec.bytes() : 0);
    take(blocks.size(), frames.size, data.data());
    blocks.push_back({frames, spec, std::move(data)});
  }
  return blocks;
}

std::vector<std::string> StreamRun::warnings() const {
  const auto cuts_frames = [](const LivePass& live) {
    Shape counts = tile_counts(live.pass.last_step().extents(), live.pass.tile);
    counts[live.flow.axis] = 1;
    return element_count(counts) > 1;
  };
  std::vector<std::string> found =
      explain_stream(job_.diagnostics(), std::ranges::none_of(job_.plan().passes, cuts_frames));
  for (const std::string& warning : closing_ ? closing_->warnings() : std::vector<std::string>()) {
    if (!contains(found, warning) && !contains(lowering_.warnings, warning)) found.push_back(warning);
  }
  const Index frames = job_.frames_pushed();
  if (is_finished() && frames > 0 && contains(ready(), Interval{}))
    found.push_back(text("a result is empty, since the stream ended after only {}", counted(frames, "frame")));
  return found;
}

Json StreamRun::describe() const {
  const LivePlan& plan = job_.plan();
  Json json{{"device", engine_.device().id()},
            {"device_name", engine_.device().description()},
            {"streams", plan.passes.front().pass.concurrency.streams},
            {"chunks", job_.chunks()},
            {"passes", plan.passes.size()},
            {"frames", job_.frames_pushed()},
            {"device_bytes", plan.peak.device},
            {"host_bytes", plan.peak.host},
            {"keeps_all_frames", closing_ && closing_->has_tail()},
            {"warnings", lowering_.warnings}};
  if (!engine_.why_no_gpu().empty()) json["why_no_gpu"] = engine_.why_no_gpu();
  for (const std::string& warning : warnings()) json["warnings"].push_back(warning);
  json["readings"] = Json::array();
  const std::vector<Interval> frames = ready();
  const std::lock_guard lock(mutex_);
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    const StreamOutput& output = outputs_[index];
    json[output.is_reading ? "readings" : "outputs"].push_back(
        {{"name", output.name},
         {"shape", output.block(frames[index].end()).shape},
         {"dtype", output.spec.dtype.name()},
         {"axes", describe_axes(output.axes)},
         {"stream_axis", output.axis ? Json(*output.axis) : Json()}});
  }
  for (const char* const key : {"shape", "dtype"}) json[key] = Json(json["outputs"][0][key]);
  return json;
}

}  // namespace refocal
