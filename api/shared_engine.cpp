#include "api/shared_engine.hpp"

#include "engine/core/text.hpp"

namespace refocal::api {

SharedEngineLock::SharedEngineLock(SharedEngine& shared, const CallerMonitor& monitor) : shared_(shared) {
  if (shared.holder == std::this_thread::get_id())
    throw InputError(text("a callback cannot use {} while the run that called it does", shared.engine.id()));
  while (!shared.mutex.try_lock_for(std::chrono::milliseconds(50))) monitor.poll();
  shared.holder = std::this_thread::get_id();
}

SharedEngineLock::~SharedEngineLock() {
  shared_.holder = std::thread::id();
  shared_.mutex.unlock();
}

}  // namespace refocal::api
