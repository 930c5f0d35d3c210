#pragma once

#include <mex.h>
#include <refocal/refocal.hpp>

#include <chrono>

namespace refocal::mex {

/// Shows a long call's progress, passes Ctrl-C on, and keeps warnings until the call is over.
class Watcher {
 public:
  void set_quiet(bool quiet) { quiet_ = quiet; }

  const refocal_monitor* monitor();

  /// A cell with an identifier and a message for each.
  mxArray* warnings() const;

  /// Whether the host is updating its window for us, during which it may run a timer that calls Refocal.
  static bool is_showing();

 private:
  using Clock = std::chrono::steady_clock;

  void show(int64_t done, int64_t total);
  void keep(const char* topic, const char* message);

  refocal_monitor monitor_{};
  bool quiet_ = false;
  bool stopped_ = false;
  Clock::time_point start_ = Clock::now();
  double shown_seconds_ = 0;
  double shown_share_ = 0;
  /// Each piece ends in a null character.
  std::string warnings_;
};

}  // namespace refocal::mex
