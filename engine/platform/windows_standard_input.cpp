#include <algorithm>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/standard_input.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

enum class PipeState : std::uint8_t { empty, filled, failed };

/// Nothing can wait on an ordinary pipe but a read, which Ctrl-C does not end. If the pipe has failed, a read says why.
PipeState await_pipe(HANDLE pipe, double seconds) {
  // A pipe holds only a few pages, and the shortest sleep can take 15 ms, so a busy writer is waited for without one.
  constexpr double kSecondsAwake = 0.002;
  const double start = now();
  for (DWORD bytes = 0; PeekNamedPipe(pipe, nullptr, 0, nullptr, &bytes, nullptr) != 0;) {
    if (bytes > 0) return PipeState::filled;
    if (now() - start >= seconds) return PipeState::empty;
    Sleep(now() - start < kSecondsAwake ? 0 : 1);
  }
  return PipeState::failed;
}

}  // namespace

std::optional<Index> read_standard_input(std::span<std::byte> into, double seconds) {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  const auto pipe = GetFileType(input) == FILE_TYPE_PIPE ? std::optional(await_pipe(input, seconds)) : std::nullopt;
  if (pipe == PipeState::empty) return 0;
  DWORD bytes = 0;
  if (ReadFile(input, into.data(), static_cast<DWORD>(std::min<Index>(std::ssize(into), 16 * kMiB)), &bytes, nullptr) !=
      0) {
    // A read of nothing is the end, unless the pipe has more behind a write of nothing.
    return bytes > 0 || pipe == PipeState::filled ? std::optional<Index>(bytes) : std::nullopt;
  }
  if (GetLastError() == ERROR_BROKEN_PIPE) return std::nullopt;
  throw RunError(text("cannot read standard input: {}", last_error()));
}

}  // namespace refocal::platform
