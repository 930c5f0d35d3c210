#include "api/plan.hpp"

#include <nlohmann/json.hpp>

#include "api/loader.hpp"
#include "api/settings.hpp"
#include "engine/engine.hpp"
#include "pipeline/pipeline.hpp"
#include "runner/report.hpp"

namespace refocal::api {

std::string plan_for_caller(const PipelineBuilder& builder, const refocal_array& input, const CallerMonitor& monitor) {
  if (builder.order() != REFOCAL_ROW_MAJOR) throw InputError("a plan is given only for a row-major pipeline");
  const CallerArray given(input, builder.order(), "the input");
  const Document document = builder.document();
  const Pipeline pipeline(document.value);
  RecordingLoader loader(document, monitor);
  const Lowering lowering = pipeline.lower(given.spec(), loader);

  const EngineSettings settings = settings_for(pipeline, given, document);
  const Engine engine(settings);
  return to_text(describe_plan(lowering, engine, engine.plan(lowering.graph, settings)));
}

}  // namespace refocal::api
