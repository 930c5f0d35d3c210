#pragma once

#include <string>

#include "engine/core/error.hpp"
#include "engine/runtime/monitor.hpp"
#include "refocal/refocal.h"

namespace refocal::api {

class CallerMonitor final : public Monitor {
 public:
  explicit CallerMonitor(const refocal_monitor* callbacks)
      : callbacks_(callbacks != nullptr ? *callbacks : refocal_monitor{}) {}

  void poll() const {
    if (callbacks_.cancel != nullptr && callbacks_.cancel(callbacks_.user) != 0) throw Interrupted();
  }

  void progress(Index done, Index total) override {
    poll();
    if (callbacks_.progress != nullptr && done != told_) callbacks_.progress(callbacks_.user, done, total);
    told_ = done;
  }

  void warn(const char* topic, const std::string& message) const {
    if (callbacks_.warn != nullptr) callbacks_.warn(callbacks_.user, topic, message.c_str());
  }

 private:
  refocal_monitor callbacks_;
  Index told_ = -1;
};

}  // namespace refocal::api
