#include <algorithm>
#include <array>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file_parts.hpp"
#include "engine/platform/process.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

void require(bool success, const std::string& action) {
  if (!success) throw RunError(text("cannot {}: {}", action, last_error()));
}

/// A program gets one line, which its C runtime splits again. This quotes a word so that it comes out as it went in.
std::wstring quoted_word(const std::wstring& word) {
  std::wstring line = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t letter : word) {
    // Backslashes are special only before a quote.
    if (letter == L'"') line.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    line += letter;
  }
  return line.append(backslashes, L'\\') + L'"';
}

/// An anonymous pipe cannot be waited for with a timeout, so this has a name. It takes no second client.
struct Pipe {
  explicit Pipe(DWORD direction) {
    constexpr DWORD kBufferBytes = kMiB;
    const fs::path name = random_name(text(R"(\\.\pipe\refocal-{}-)", GetCurrentProcessId()));
    ours = own(CreateNamedPipeW(name.c_str(), direction | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                PIPE_REJECT_REMOTE_CLIENTS, 1, kBufferBytes, kBufferBytes, 0, owner_only()));
    require(ours != nullptr, "open a channel to a program");
    const DWORD rights = direction == PIPE_ACCESS_INBOUND ? GENERIC_WRITE | FILE_READ_ATTRIBUTES : GENERIC_READ;
    theirs = own(CreateFileW(name.c_str(), rights, 0, nullptr, OPEN_EXISTING, 0, nullptr));
    require(theirs != nullptr, "open a channel to a program");
  }

  Handle ours = own(nullptr);
  Handle theirs = own(nullptr);
};

/// A pipe that no one reads would stop the program once it is full.
Handle file_for_errors() {
  Handle file = open_shared(fs::temp_directory_path() / random_name(kTemporaryPrefix), GENERIC_READ | GENERIC_WRITE,
                            CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY, Access::owner_only);
  require(file != nullptr, "write in the folder for temporary files");
  return file;
}

/// The program gets its three standard streams, and none of the host's other handles.
PROCESS_INFORMATION spawn(const fs::path& program, const std::vector<std::string>& arguments,
                          std::array<HANDLE, 3> streams) {
  const std::string action = "start " + program.string();
  std::wstring line = command_line(program, arguments);

  for (void* const stream : streams)
    require(SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0, action);
  SIZE_T list_bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &list_bytes);
  std::vector<std::byte> list_memory(list_bytes);
  auto* const list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list_memory.data());
  require(InitializeProcThreadAttributeList(list, 1, 0, &list_bytes) != 0, action);
  const std::shared_ptr<void> list_owner(list, DeleteProcThreadAttributeList);
  require(UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &streams, sizeof streams, nullptr,
                                    nullptr) != 0,
          action);

  STARTUPINFOEXW start{.StartupInfo = {.cb = sizeof start,
                                       .dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK,
                                       .hStdInput = streams[0],
                                       .hStdOutput = streams[1],
                                       .hStdError = streams[2]},
                       .lpAttributeList = list};
  PROCESS_INFORMATION started{};
  require(CreateProcessW(long_name(program).c_str(), line.data(), nullptr, nullptr, TRUE,
                         CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr, &start.StartupInfo,
                         &started) != 0,
          action);
  return started;
}

class WindowsChild final : public Child {
 public:
  WindowsChild(const fs::path& program, const std::vector<std::string>& arguments, std::function<void()> poll)
      : poll_(std::move(poll)) {
    const PROCESS_INFORMATION started =
        spawn(program, arguments, {input_.theirs.get(), output_.theirs.get(), errors_.get()});
    process_ = own(started.hProcess);
    CloseHandle(started.hThread);
    input_.theirs.reset();
    output_.theirs.reset();
  }

  ~WindowsChild() override {
    if (!process_) return;
    // A program that does not catch interrupts has nothing to tidy up.
    const Handle stop =
        own(OpenEventW(EVENT_MODIFY_STATE, FALSE, name_of_stop_event(GetProcessId(process_.get())).c_str()));
    if (!stop || SetEvent(stop.get()) == 0) TerminateProcess(process_.get(), 1);
    // It may be waiting to write to us, and must get as far as removing its partial files.
    input_.ours.reset();
    poll_ = [] {};
    std::array<std::byte, 4096> unread{};
    while (transfer(ReadFile, output_.ours, std::span<std::byte>(unread)) > 0) continue;
    WaitForSingleObject(process_.get(), INFINITE);
  }

  std::size_t read(std::span<std::byte> bytes) override { return transfer(ReadFile, output_.ours, bytes); }

  bool write(std::span<const std::byte> bytes) override {
    return transfer(WriteFile, input_.ours, bytes) == bytes.size();
  }

  Ending wait() override {
    const Handle process = std::move(process_);
    DWORD code = 0;
    require(
        WaitForSingleObject(process.get(), INFINITE) == WAIT_OBJECT_0 && GetExitCodeProcess(process.get(), &code) != 0,
        "wait for a program");
    std::string errors(64 * kKiB, '\0');
    DWORD length = 0;
    OVERLAPPED from_start{};
    require(ReadFile(errors_.get(), errors.data(), errors.size(), &length, &from_start) != 0 ||
                GetLastError() == ERROR_HANDLE_EOF,
            "read a program's messages");
    errors.resize(length);
    if (std::in_range<int>(code)) return {static_cast<int>(code), std::move(errors)};
    return {1, text("{}Windows ended it with the code {:#X}", errors, code)};
  }

 private:
  /// Stops early at the pipe's end.
  template <class Call, class Byte>
  std::size_t transfer(Call call, const Handle& pipe, std::span<Byte> bytes) {
    constexpr std::size_t kMaxBytes = 16 * kMiB;
    constexpr DWORD kPollMilliseconds = 50;
    std::size_t done = 0;
    while (done < bytes.size()) {
      poll_();
      OVERLAPPED request{.hEvent = moved_.get()};
      const auto count = static_cast<DWORD>(std::min(bytes.size() - done, kMaxBytes));
      if (call(pipe.get(), bytes.data() + done, count, nullptr, &request) == 0 && GetLastError() != ERROR_IO_PENDING)
        break;
      DWORD moved = 0;
      try {
        while (WaitForSingleObject(moved_.get(), kPollMilliseconds) == WAIT_TIMEOUT) poll_();
      } catch (...) {
        // The system must let go of the request and the bytes before they go.
        CancelIoEx(pipe.get(), &request);
        GetOverlappedResult(pipe.get(), &request, &moved, TRUE);
        throw;
      }
      if (GetOverlappedResult(pipe.get(), &request, &moved, TRUE) == 0) break;
      done += moved;
    }
    return done;
  }

  Pipe input_{PIPE_ACCESS_OUTBOUND};
  Pipe output_{PIPE_ACCESS_INBOUND};
  Handle errors_ = file_for_errors();
  Handle moved_ = make_event(Reset::manual);
  std::function<void()> poll_;
  Handle process_ = own(nullptr);
};

}  // namespace

std::wstring command_line(const fs::path& program, const std::vector<std::string>& arguments) {
  std::wstring line = quoted_word(program.native());
  for (const std::string& argument : arguments) line += L' ' + quoted_word(fs::path(argument).native());
  return line;
}

std::unique_ptr<Child> start(const fs::path& program, const std::vector<std::string>& arguments,
                             std::function<void()> poll) {
  return std::make_unique<WindowsChild>(program, arguments, std::move(poll));
}

// A batch file is never taken, since cmd would read its arguments as commands.
std::optional<fs::path> find_program(const std::string& name, std::vector<fs::path> first) {
  std::ranges::copy(folders_on_path(), std::back_inserter(first));
  for (const fs::path& folder : first) {
    fs::path program = folder / (name + ".exe");
    if (std::error_code ignored; is_regular_file(program, ignored)) return program;
  }
  return std::nullopt;
}

}  // namespace refocal::platform
