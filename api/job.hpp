#pragma once

#include "api/caller_array.hpp"
#include "api/caller_monitor.hpp"

namespace refocal::api {

/// What a refocal_job is.
class CallerJob : public Interface {
 public:
  [[nodiscard]] virtual refocal_array result() const = 0;

  /// False once a file that it took an option from may have changed.
  [[nodiscard]] virtual bool is_current() const { return true; }

  /// Returns the report, as JSON.
  virtual std::string run(const refocal_array* input, const refocal_array& output, CallerMonitor& monitor) = 0;
};

/// The caller's array with the rank of `wanted`. Throws InputError if it has another type or shape.
CallerArray expect_array(const refocal_array& array, refocal_order order, const std::string& role,
                         const ArraySpec& wanted);

std::unique_ptr<CallerJob> prepare_read(const std::string& address, refocal_order order, const CallerMonitor& monitor);

}  // namespace refocal::api
