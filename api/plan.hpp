#pragma once

#include "api/caller_monitor.hpp"
#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// On an engine of its own, and with none of a job's memory. Returns JSON.
std::string plan_for_caller(const PipelineBuilder& builder, const refocal_array& input, const CallerMonitor& monitor);

}  // namespace refocal::api
