#include "watcher.hpp"

#include <algorithm>

#include "arrays.hpp"

#ifdef HAVE_OCTAVE
#include <quit.h>
#else
#include "host_function.hpp"
#endif

namespace refocal::mex {
namespace {

bool showing = false;

#ifdef HAVE_OCTAVE
// Not octave_signal_caught, which the end of a child process also sets.
bool is_interrupt_pending() { return octave_interrupt_state > 0; }
bool flush_window() { return true; }
#else
bool is_interrupt_pending() {
  static auto* const ask = find_host_function<bool()>(HostLibrary::utilities, "utIsInterruptPending");
  return ask != nullptr && ask();
}

/// Ctrl-C within MATLAB code ends the whole call, which must not happen under a running job. So it is held back, and
/// should MATLAB throw all the same, this returns false.
bool flush_window() {
  static auto* const enable = find_host_function<bool(bool)>(HostLibrary::utilities, "utSetInterruptEnabled");
  if (enable == nullptr) return true;
  const bool was_enabled = enable(false);
  bool returned = true;
  try {
    if (mxArray* const error = mexEvalStringWithTrap("drawnow nocallbacks")) mxDestroyArray(error);
  } catch (...) {
    returned = false;
  }
  enable(was_enabled);
  return returned;
}
#endif

}  // namespace

const refocal_monitor* Watcher::monitor() {
  monitor_.user = this;
  monitor_.progress = [](void* self, int64_t done, int64_t total) { static_cast<Watcher*>(self)->show(done, total); };
  monitor_.cancel = [](void* self) { return static_cast<Watcher*>(self)->stopped_ || is_interrupt_pending() ? 1 : 0; };
  monitor_.warn = [](void* self, const char* topic, const char* message) {
    static_cast<Watcher*>(self)->keep(topic, message);
  };
  return &monitor_;
}

bool Watcher::is_showing() { return showing; }

void Watcher::show(int64_t done, int64_t total) {
  // Whole lines suit a diary as well as a window, and there are at most twenty.
  constexpr double kSecondsApart = 2;
  constexpr double kShareApart = 0.05;
  if (quiet_ || stopped_ || done == total || is_interrupt_pending()) return;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const double share = static_cast<double>(done) / static_cast<double>(total);
  const bool is_first = shown_seconds_ == 0 && done > 0;
  if (seconds < shown_seconds_ + kSecondsApart || (!is_first && share < shown_share_ + kShareApart)) return;
  shown_seconds_ = seconds;
  shown_share_ = share;
  mexPrintf("refocal: %.0f%% done, about %.0f s left\n", 100 * share, seconds * (1 / share - 1));
  showing = true;
  stopped_ = !flush_window();
  showing = false;
}

void Watcher::keep(const char* topic, const char* message) {
  if (quiet_ && std::string(topic) == "cpu") return;
  warnings_.append("refocal:").append(topic).append(1, '\0').append(message).append(1, '\0');
}

mxArray* Watcher::warnings() const {
  const auto pieces = static_cast<mwSize>(std::count(warnings_.begin(), warnings_.end(), '\0'));
  mxArray* const cell = mxCreateCellMatrix(2, pieces / 2);
  std::size_t first = 0;
  for (mwSize piece = 0; piece < pieces; ++piece) {
    mxSetCell(cell, piece, create_text(&warnings_[first]));
    first = warnings_.find('\0', first) + 1;
  }
  return cell;
}

}  // namespace refocal::mex
