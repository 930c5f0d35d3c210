#include "engine/core/error.hpp"
#include "engine/platform/windows_api.hpp"
#include "tests/apps/command.hpp"

namespace refocal::test {
namespace {

using platform::Handle;
using platform::own;

template <class Function>
Function* system_function(const wchar_t* library, const char* name) {
  void* const address = reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(library), name));
  REFOCAL_CHECK(address != nullptr);
  return reinterpret_cast<Function*>(address);
}

/// A console tells a process of an event by starting this thread in it. The tests may have no console.
void send_console_event(HANDLE process, std::uintptr_t event) {
  auto* const routine = system_function<DWORD WINAPI(void*)>(L"kernelbase.dll", "CtrlRoutine");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  REFOCAL_CHECK(own(CreateRemoteThread(process, nullptr, 0, routine, reinterpret_cast<void*>(event), 0, nullptr)));
}

std::wstring environment_with(const Words& variables) {
  std::wstring block;
  for (const std::string& variable : variables) block += std::filesystem::path(variable).native() + L'\0';
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> inherited(GetEnvironmentStringsW(),
                                                                               FreeEnvironmentStringsW);
  for (const wchar_t* variable = inherited.get(); *variable != L'\0'; variable += std::wcslen(variable) + 1)
    block += std::wstring(variable) + L'\0';
  return block;
}

}  // namespace

Child::Child(const Words& words, const std::filesystem::path& folder, const Words& variables) {
  std::wstring environment = environment_with(variables);
  std::wstring line = platform::command_line(words.front(), {words.begin() + 1, words.end()});
  const Handle out = platform::open_shared(streams_ / "out", GENERIC_WRITE, CREATE_NEW);
  const Handle err = platform::open_shared(streams_ / "err", GENERIC_WRITE, CREATE_NEW);
  for (void* const stream : {out.get(), err.get()})
    REFOCAL_CHECK(SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0);
  STARTUPINFOW start{
      .cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = out.get(), .hStdError = err.get()};
  PROCESS_INFORMATION started{};
  REFOCAL_CHECK(CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                               DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT, environment.data(), folder.c_str(),
                               &start, &started) != 0);
  CloseHandle(started.hThread);
  process_ = own(started.hProcess);
}

void Child::send(int signal) const {
  const auto call = [&](const char* name) {
    REFOCAL_CHECK(system_function<LONG NTAPI(HANDLE)>(L"ntdll.dll", name)(process_.get()) >= 0);
  };
  switch (signal) {
    case SIGINT: return send_console_event(process_.get(), CTRL_C_EVENT);
    case SIGTERM: return send_console_event(process_.get(), CTRL_CLOSE_EVENT);
    case SIGSTOP: return call("NtSuspendProcess");
    case SIGCONT: return call("NtResumeProcess");
    default: TerminateProcess(process_.get(), -signal);  // It fails if the process has ended.
  }
}

Ending Child::wait() {
  DWORD code = 0;
  REFOCAL_CHECK(WaitForSingleObject(process_.get(), INFINITE) == WAIT_OBJECT_0);
  REFOCAL_CHECK(GetExitCodeProcess(process_.get(), &code) != 0);
  return {static_cast<int>(code), streams_.read("out"), streams_.read("err")};
}

}  // namespace refocal::test
