#pragma once

#include "api/caller_array.hpp"
#include "api/caller_monitor.hpp"

namespace refocal::api {

/// The name of the main output if its stage has none.
inline constexpr const char* kUnnamedOutput = "data";

using Bindings = std::span<const refocal_binding>;

/// What a refocal_job is.
class CallerJob : public Interface {
 public:
  /// The main output comes first.
  [[nodiscard]] virtual const std::vector<std::string>& output_names() const = 0;
  /// Whether a stage has `output = true`.
  [[nodiscard]] virtual bool has_named_outputs() const { return false; }
  /// The type and the shape, with no memory.
  [[nodiscard]] virtual refocal_array output(std::size_t index) const = 0;

  /// False once a file that the pipeline names may have changed.
  [[nodiscard]] virtual bool is_current() const { return true; }

  /// Throws InputError if writing this array would change a file that a run streams.
  virtual void check_output(const CallerArray& /*output*/) const {}

  /// Memory for a result from the pool. It is empty where that would not speed up a run, and when the pool is full.
  [[nodiscard]] virtual Buffer take_pinned(Index /*bytes*/) { return {}; }

  /// Returns the report, as JSON.
  virtual std::string run(Bindings inputs, Bindings outputs, CallerMonitor& monitor) = 0;
};

/// The array for each name, or null. `what` is "input" or "output". Throws InputError for an unknown or repeated name.
std::vector<const refocal_array*> in_order_of(const std::vector<std::string>& names, Bindings bindings,
                                              const char* what);

/// The caller's array with the rank of `wanted`. Throws InputError if it has another type or shape.
CallerArray expect_array(const refocal_array& array, refocal_order order, const std::string& role,
                         const ArraySpec& wanted);

std::unique_ptr<CallerJob> prepare_read(const std::string& address, refocal_order order, const CallerMonitor& monitor);

}  // namespace refocal::api
