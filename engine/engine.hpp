#pragma once

#include <memory>
#include <string>

#include "engine/runtime/job.hpp"
#include "engine/settings.hpp"

namespace refocal {

/// A device and its host threads, with all that is worth keeping between runs. One thread uses it at a time.
class Engine {
 public:
  /// Uses `device` and `threads`. Throws InputError if a GPU was asked for and cannot be used.
  explicit Engine(const EngineSettings& settings);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Executor& executor() const { return *executor_; }

  /// Why the automatic choice fell to the CPU; empty if it did not.
  [[nodiscard]] const std::string& why_no_gpu() const { return why_no_gpu_; }

  /// These use the other settings, which may so change from job to job.
  [[nodiscard]] Plan plan(const Graph& graph, const EngineSettings& settings) const;
  [[nodiscard]] Job prepare(const Graph& graph, const EngineSettings& settings);
  [[nodiscard]] Job prepare(Plan planned, const EngineSettings& settings);

  /// The settings, with the rest chosen by what is free now. Throws InputError if a step cannot run on the device.
  [[nodiscard]] Limits limits_for(const Graph& graph, const EngineSettings& settings) const;

 private:
  std::string why_no_gpu_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Device> device_;
  Workspace workspace_;
};

}  // namespace refocal
