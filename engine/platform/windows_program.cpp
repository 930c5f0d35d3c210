// What only the command does: its console, and requests to stop.

#include <windows.h>
// This needs the first.
#include <fcntl.h>
#include <io.h>
#include <winternl.h>

#include <atomic>
#include <cstdlib>

#include "engine/core/error.hpp"
#include "engine/core/interface.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/windows_api.hpp"

/// Has MinGW's start-up code leave wildcards alone. It could not tell a pattern of frames from a list of inputs.
extern "C" {
int _dowildcard = 0;
}

namespace refocal::platform {
namespace {

std::atomic<bool> interrupted = false;

HANDLE handle_of(std::FILE* stream) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));  // NOLINT(performance-no-int-to-ptr)
}

/// Has the console take UTF-8 and escape codes. It is the shell's too, so it is left as it was found.
class ConsoleSettings final : public Interface {
 public:
  ConsoleSettings() : has_mode_(GetConsoleMode(screen_, &mode_) != 0) {
    // Both fail where there is no console.
    SetConsoleOutputCP(CP_UTF8);
    if (has_mode_) SetConsoleMode(screen_, mode_ | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }

  ~ConsoleSettings() override {
    std::fflush(nullptr);
    if (has_mode_) SetConsoleMode(screen_, mode_);
    SetConsoleOutputCP(code_page_);
  }

 private:
  UINT code_page_ = GetConsoleOutputCP();
  HANDLE screen_ = handle_of(stderr);
  DWORD mode_ = 0;
  bool has_mode_;
};

/// The manifest's longPathAware counts only where an administrator has allowed it. This sets the flag that it would,
/// as the runtimes of Go and Ruby do, and so serves HDF5 and the standard library too.
void allow_long_paths() {
  constexpr BYTE kIsLongPathAware = 0x80;
  PROCESS_BASIC_INFORMATION process{};
  if (NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &process, sizeof process, nullptr) >= 0)
    process.PebBaseAddress->Reserved2[0] |= kIsLongPathAware;
}

/// It runs on a thread of its own. Returning FALSE ends the process.
BOOL WINAPI on_console_event(DWORD event) {
  const bool is_second = interrupted.exchange(true);
  if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) return is_second ? FALSE : TRUE;
  // When a console closes, the process ends as soon as this returns. Until then it has a few seconds to save its work.
  Sleep(INFINITE);
  return TRUE;
}

void CALLBACK on_stop_event(void* /*context*/, BOOLEAN /*timed_out*/) { interrupted = true; }

Handle watch_stop_event() {
  Handle event = own(CreateEventW(nullptr, TRUE, FALSE, name_of_stop_event(GetCurrentProcessId()).c_str()));
  HANDLE watch = nullptr;
  if (!event ||
      RegisterWaitForSingleObject(&watch, event.get(), on_stop_event, nullptr, INFINITE, WT_EXECUTEONLYONCE) == 0)
    throw RunError("cannot watch for a request to stop: " + last_error());
  REFOCAL_CHECK(SetConsoleCtrlHandler(on_console_event, TRUE) != 0);
  return event;
}

}  // namespace

void set_up_program() {
  allow_long_paths();
  // An empty drive or a crash would else open a dialog, at which a batch would wait.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  REFOCAL_CHECK(_set_fmode(_O_BINARY) == 0);
  for (std::FILE* const stream : {stdin, stdout, stderr}) {
    if (_fileno(stream) >= 0) REFOCAL_CHECK(_setmode(_fileno(stream), _O_BINARY) != -1);
  }
  static const ConsoleSettings settings;
}

// _isatty would say so of NUL too.
bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return _fileno(stream) >= 0 && GetConsoleMode(handle_of(stream), &mode) != 0;
}

void catch_interrupts() {
  // It is never closed, since it is waited for as long as the process lasts.
  [[maybe_unused]] static void* const event = watch_stop_event().release();
}

bool interrupt_requested() { return interrupted; }

}  // namespace refocal::platform
