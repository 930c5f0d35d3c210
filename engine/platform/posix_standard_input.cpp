#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/last_error.hpp"
#include "engine/platform/standard_input.hpp"

namespace refocal::platform {

std::optional<Index> read_standard_input(std::span<std::byte> into, double seconds) {
  // A larger pipe wakes its two ends less often. Where this fails, the input is no pipe, or the usual size serves.
  [[maybe_unused]] static const int pipe_bytes = fcntl(STDIN_FILENO, F_SETPIPE_SZ, static_cast<int>(kMiB));
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  const int ready = poll(&input, 1, static_cast<int>(seconds * 1000));
  if (ready == 0) return 0;
  const ssize_t bytes = ready < 0 ? -1 : read(STDIN_FILENO, into.data(), into.size());
  if (bytes >= 0) return bytes > 0 ? std::optional<Index>(bytes) : std::nullopt;
  if (errno == EINTR || errno == EAGAIN) return 0;
  throw RunError(text("cannot read standard input: {}", last_error()));
}

}  // namespace refocal::platform
