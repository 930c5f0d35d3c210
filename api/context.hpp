#pragma once

#include "api/datasets.hpp"
#include "api/job.hpp"
#include "api/pipeline_builder.hpp"
#include "api/shared_engine.hpp"

namespace refocal::api {

class CallerStream;

/// What a refocal_context is: the engines, plans and datasets that last between calls.
class CallerContext {
 public:
  std::unique_ptr<CallerJob> prepare(const PipelineBuilder& builder, const refocal_array& input,
                                     const CallerMonitor& monitor);

  /// The stream has an engine of its own, so it takes no turns with the context's jobs.
  std::unique_ptr<CallerStream> open_stream(const PipelineBuilder& builder, const refocal_array& frame,
                                            CallerMonitor& monitor);

  /// The memory is no part of any pool. Without a GPU it is ordinary.
  Buffer allocate_pinned(Index bytes);

 private:
  std::shared_ptr<SharedEngine> engine_for(const EngineSettings& settings);

  static constexpr std::size_t kMaxEngines = 4;

  std::mutex mutex_;
  /// The key is the device and the thread count, which are the settings that an engine is made for.
  RecentCache<std::pair<DeviceChoice, std::optional<Index>>, std::shared_ptr<SharedEngine>> engines_{kMaxEngines};
  std::atomic<bool> told_of_cpu_ = false;
  DatasetCache datasets_;
  std::shared_ptr<PinnedPool> pinned_results_ = std::make_shared<PinnedPool>();
  /// Memory that one GPU has pinned serves all, so none need be opened for it.
  std::weak_ptr<SharedEngine> last_gpu_;
};

}  // namespace refocal::api
