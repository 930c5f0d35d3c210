#include "api/context.hpp"

#include "api/caller_stream.hpp"
#include "api/pipeline_job.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::api {

std::shared_ptr<SharedEngine> CallerContext::engine_for(const EngineSettings& settings) {
  const std::lock_guard lock(mutex_);
  engines_.erase_if([&](const auto& shared) {
    if (!shared->engine.was_reset()) return false;
    pinned_results_ = std::make_shared<PinnedPool>();  // What the old pool holds may no longer be pinned.
    return true;
  });
  const auto& shared = engines_.find_or_make({settings.device, settings.threads},
                                             [&] { return std::make_shared<SharedEngine>(settings, pinned_results_); });
  if (shared->engine.device().backend() == Backend::cuda) last_gpu_ = shared;
  return shared;
}

std::unique_ptr<CallerJob> CallerContext::prepare(const PipelineBuilder& builder, const refocal_array& input,
                                                  const CallerMonitor& monitor) {
  LoweredPipeline lowered(builder, {input, builder.order(), "the input"}, datasets_, monitor);
  for (const std::string& warning : lowered.lowering.warnings) monitor.warn("pipeline", warning);
  const std::string key = text("{} {}\n{}\n{}", lowered.lowering.input().describe(), lowered.settings.is_resident,
                               format_document(lowered.document.value), std::exchange(lowered.record, {}));

  const std::shared_ptr<SharedEngine> shared = engine_for(lowered.settings);
  const std::string& reason = shared->engine.why_no_gpu();
  if (!reason.empty() && !told_of_cpu_.exchange(true)) monitor.warn("cpu", "using the CPU: " + reason);
  const SharedEngineLock lock(*shared, monitor);
  const std::shared_ptr<Job> job = shared->jobs.find_or_make(
      key, [&] { return std::make_shared<Job>(shared->engine.prepare(lowered.lowering.graph, lowered.settings)); });
  return make_pipeline_job(shared, job, std::move(lowered));
}

std::unique_ptr<CallerStream> CallerContext::open_stream(const PipelineBuilder& builder, const refocal_array& frame,
                                                         CallerMonitor& monitor) {
  LoweredPipeline lowered(builder, frame_of_stream(frame, builder.order()), datasets_, monitor, InputKind::frame);
  for (const std::string& warning : lowered.lowering.warnings) monitor.warn("pipeline", warning);
  auto stream = std::make_unique<CallerStream>(std::move(lowered), monitor);
  const std::string& reason = stream->why_no_gpu();
  if (!reason.empty() && !told_of_cpu_.exchange(true)) monitor.warn("cpu", "using the CPU: " + reason);
  return stream;
}

Buffer CallerContext::allocate_pinned(Index bytes) {
  if (bytes < 0) throw InputError("a size is negative");
  if (const Index available = platform::available_memory(); bytes > available) {
    throw InputError(text("cannot pin {} of memory, as only {} is free", format_bytes(bytes), format_bytes(available)));
  }
  std::unique_lock lock(mutex_);
  std::shared_ptr<SharedEngine> shared = last_gpu_.lock();
  lock.unlock();
  if (!shared || shared->engine.was_reset()) shared = engine_for({});
  shared->engine.device().activate();
  return shared->engine.device().allocate_pinned(std::max<Index>(bytes, 1));
}

}  // namespace refocal::api
