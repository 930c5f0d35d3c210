#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/runtime/job.hpp"
#include "engine/settings.hpp"

namespace refocal {

/// The CPU or some GPUs, and the host threads, with all that is worth keeping between runs. One thread uses it at a
/// time.
class Engine {
 public:
  /// Uses `device`, `threads` and `local_rank`. Throws InputError if a GPU was asked for and cannot be used.
  explicit Engine(const EngineSettings& settings);

  /// The first, if there are several.
  [[nodiscard]] Device& device() const { return *units_.front().device; }
  [[nodiscard]] std::vector<Device*> devices() const;
  [[nodiscard]] Executor& executor() const { return *executor_; }

  /// As in Device, for all of them.
  [[nodiscard]] std::string id() const { return id_; }
  [[nodiscard]] std::string description() const;
  [[nodiscard]] bool was_reset() const;

  /// Why the automatic choice fell to the CPU; empty if it did not.
  [[nodiscard]] const std::string& why_no_gpu() const { return why_no_gpu_; }

  /// These use the other settings, which may so change from job to job.
  [[nodiscard]] Plan plan(const Graph& graph, const EngineSettings& settings) const;
  [[nodiscard]] Job prepare(const Graph& graph, const EngineSettings& settings);
  [[nodiscard]] Job prepare(Plan planned, const EngineSettings& settings);

  /// The settings, with the rest chosen by what is free now. Throws InputError if a step cannot run on the device.
  [[nodiscard]] Limits limits_for(const Graph& graph, const EngineSettings& settings) const;

 private:
  struct Unit {
    Unit(std::unique_ptr<Device> opened, Executor& executor, Index sharing)
        : device(std::move(opened)), workspace(*device, executor), users(sharing) {}

    std::unique_ptr<Device> device;
    Workspace workspace;
    /// The units of any process that draw on this device's memory.
    Index users;
  };

  void open_gpus(const DeviceChoice& choice);
  [[nodiscard]] Index free_on_each_device() const;

  Share local_rank_;
  std::string id_;
  std::string why_no_gpu_;
  std::unique_ptr<Executor> executor_;
  std::deque<Unit> units_;
};

}  // namespace refocal
