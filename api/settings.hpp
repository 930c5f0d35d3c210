#pragma once

#include "api/draft.hpp"
#include "engine/settings.hpp"
#include "stages/pipeline.hpp"

namespace refocal::api {

/// The pipeline's, but that arrays on a GPU decide which one it is, where those name none or several.
EngineSettings settings_for(const Pipeline& pipeline, const CallerArray& input, const Document& document);

}  // namespace refocal::api
