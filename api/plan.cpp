#include "api/plan.hpp"

#include <nlohmann/json.hpp>

#include "api/lowered_pipeline.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/stores.hpp"
#include "runner/tuner.hpp"

namespace refocal::api {

std::string plan_for_caller(const PipelineBuilder& builder, const refocal_array& input, const CallerMonitor& monitor) {
  if (builder.order() != REFOCAL_ROW_MAJOR) throw InputError("a plan is given only for a row-major pipeline");
  DatasetCache datasets;
  const LoweredPipeline lowered(builder, {input, builder.order(), "the input"}, datasets, monitor);
  const Engine engine(lowered.settings);
  return to_text(describe_plan(lowered.lowering, engine, engine.plan(lowered.lowering.graph, lowered.settings)));
}

std::string tune_for_caller(const PipelineBuilder& builder, const refocal_array& input, double seconds,
                            CallerMonitor& monitor) {
  if (!(seconds > 0 && std::isfinite(seconds))) throw InputError(text("the seconds must be positive, not {}", seconds));
  const CallerArray given(input, builder.order(), "the input");
  if (given.gpu())
    throw InputError("tuning speeds up the copies to and from the GPU, so it needs an array in main memory");
  DatasetCache datasets;
  const LoweredPipeline lowered(builder, given, datasets, monitor);
  const std::unique_ptr<Source> source = given.seen_as(lowered.lowering.input()).source();
  const auto make_sink = [](const ArraySpec& spec) {
    const auto store = std::make_shared<Store>(make_memory_store(spec));
    return std::shared_ptr<Sink>(store, store->sink.get());
  };
  const TuningResult result = tune(lowered.lowering, *source, make_sink, lowered.settings, monitor, seconds);
  return to_text(describe_tuning(result, source->spec().bytes()));
}

}  // namespace refocal::api
