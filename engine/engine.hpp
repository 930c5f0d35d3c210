#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/runtime/job.hpp"
#include "engine/settings.hpp"

namespace refocal {

/// Owns the devices and the host's threads, with all that is worth keeping between runs. Only one thread may use it at
/// a time.
class Engine {
 public:
  /// Uses `device`, `threads` and `local_rank`. Throws InputError if a GPU was asked for and cannot be used.
  explicit Engine(const EngineSettings& settings);

  /// Returns the first of the devices.
  [[nodiscard]] Device& device() const { return *units_.front().device; }
  [[nodiscard]] std::vector<Device*> devices() const;
  [[nodiscard]] Executor& executor() const { return *executor_; }

  /// These three answer as a Device does, but for all the devices together.
  [[nodiscard]] std::string id() const { return id_; }
  [[nodiscard]] std::string description() const;
  [[nodiscard]] bool was_reset() const;

  /// Why the automatic choice fell to the CPU; empty if it did not.
  [[nodiscard]] const std::string& why_no_gpu() const { return why_no_gpu_; }

  /// These read the settings that the constructor does not, so those may change from job to job.
  [[nodiscard]] Plan plan(const Graph& graph, const EngineSettings& settings) const;
  [[nodiscard]] Job prepare(const Graph& graph, const EngineSettings& settings);
  [[nodiscard]] Job prepare(Plan planned, const EngineSettings& settings);

  /// Turns the settings into limits, choosing the rest by the memory that is free now. Throws InputError if a step
  /// cannot run on the device.
  [[nodiscard]] Limits limits_for(const Graph& graph, const EngineSettings& settings) const;

 private:
  struct Unit {
    Unit(std::unique_ptr<Device> opened, Executor& executor, Index sharing)
        : device(std::move(opened)), workspace(*device, executor), users(sharing) {}

    std::unique_ptr<Device> device;
    Workspace workspace;
    /// How many units, of all processes on this machine, share this device's memory.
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
