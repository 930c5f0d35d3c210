#pragma once

// These use engines of their own, which no context keeps. Both return JSON.

#include "api/caller_monitor.hpp"
#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// It takes none of a job's memory.
std::string plan_for_caller(const PipelineBuilder& builder, const refocal_array& input, const CallerMonitor& monitor);

std::string tune_for_caller(const PipelineBuilder& builder, const refocal_array& input, double seconds,
                            CallerMonitor& monitor);

}  // namespace refocal::api
