#pragma once

#include "api/pipeline_builder.hpp"
#include "engine/settings.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal::api {

/// The pipeline's, but that arrays on a GPU decide which one it is, where those name none or several.
EngineSettings settings_for(const Pipeline& pipeline, const CallerArray& input, const Document& document);

}  // namespace refocal::api
