#pragma once

#include <mutex>

#include "api/job.hpp"
#include "api/pipeline_builder.hpp"
#include "engine/core/recent_cache.hpp"
#include "engine/settings.hpp"

namespace refocal::api {

/// An engine, and the jobs that it has planned lately.
struct Station;

/// What a refocal_context is.
class CallerContext {
 public:
  std::unique_ptr<CallerJob> prepare(const PipelineBuilder& builder, const refocal_array& input,
                                     const CallerMonitor& monitor);

 private:
  std::shared_ptr<Station> station_for(const EngineSettings& settings, const CallerMonitor& monitor);

  static constexpr std::size_t kMaxStations = 4;

  std::mutex mutex_;
  /// By device and thread count, the settings that an engine is made for.
  RecentCache<std::pair<DeviceChoice, std::optional<Index>>, std::shared_ptr<Station>> stations_{kMaxStations};
  bool told_of_cpu_ = false;
};

/// On engines of its own. Returns JSON.
std::string tune_for_caller(const PipelineBuilder& builder, const refocal_array& input, double seconds,
                            CallerMonitor& monitor);

}  // namespace refocal::api
