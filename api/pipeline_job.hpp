#pragma once

#include "api/job.hpp"
#include "api/lowered_pipeline.hpp"
#include "api/shared_engine.hpp"

namespace refocal::api {

/// Runs `job`, which that engine has prepared from the lowered pipeline, on the caller's arrays.
std::unique_ptr<CallerJob> make_pipeline_job(std::shared_ptr<SharedEngine> shared, std::shared_ptr<Job> job,
                                             LoweredPipeline lowered);

}  // namespace refocal::api
