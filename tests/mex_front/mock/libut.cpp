// A mock of MATLAB's handling of Ctrl-C.

#include <utility>

#include "mock.hpp"

extern "C" bool utIsInterruptPending() { return refocal::mock::state().interrupt_pending; }

extern "C" bool utSetInterruptEnabled(bool enabled) {
  return std::exchange(refocal::mock::state().interrupt_enabled, enabled);
}
