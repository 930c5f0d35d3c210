#include "api/context.hpp"

#include "api/pipeline_job.hpp"
#include "engine/core/text.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::api {

std::shared_ptr<SharedEngine> CallerContext::engine_for(const EngineSettings& settings, const CallerMonitor& monitor) {
  const std::lock_guard lock(mutex_);
  engines_.erase_if([](const auto& shared) { return shared->engine.was_reset(); });
  const auto& shared = engines_.find_or_make({settings.device, settings.threads},
                                             [&] { return std::make_shared<SharedEngine>(settings); });
  const std::string& reason = shared->engine.why_no_gpu();
  if (!reason.empty() && !std::exchange(told_of_cpu_, true)) monitor.warn("cpu", "using the CPU: " + reason);
  return shared;
}

std::unique_ptr<CallerJob> CallerContext::prepare(const PipelineBuilder& builder, const refocal_array& input,
                                                  const CallerMonitor& monitor) {
  LoweredPipeline lowered(builder, {input, builder.order(), "the input"}, datasets_, monitor);
  for (const std::string& warning : lowered.lowering.warnings) monitor.warn("pipeline", warning);
  const std::string key = text("{} {}\n{}\n{}", lowered.lowering.input().describe(), lowered.settings.is_resident,
                               format_document(lowered.document.value), std::exchange(lowered.record, {}));

  const std::shared_ptr<SharedEngine> shared = engine_for(lowered.settings, monitor);
  const SharedEngineLock lock(*shared, monitor);
  const std::shared_ptr<Job> job = shared->jobs.find_or_make(
      key, [&] { return std::make_shared<Job>(shared->engine.prepare(lowered.lowering.graph, lowered.settings)); });
  return make_pipeline_job(shared, job, std::move(lowered));
}

}  // namespace refocal::api
