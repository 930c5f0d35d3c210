#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/last_error.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> interrupted = false;

}  // namespace

std::string last_error() { return std::generic_category().message(errno); }

Buffer allocate_pages(Index bytes) {
  if (bytes == 0) return {};
  const bool huge = bytes >= kHugePageBytes;
  const Index mapped = huge ? round_up(bytes, kHugePageBytes) + kHugePageBytes : bytes;
  void* const start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw RunError(text("cannot allocate {} of host memory: {}", format_bytes(bytes), last_error()));
  }
  auto* data = static_cast<std::byte*>(start);
  if (huge) {
    data += floor_mod(-reinterpret_cast<Index>(start), kHugePageBytes);
    prefer_huge_pages(data, round_up(bytes, kHugePageBytes));
  }
  return {data, bytes, [start, mapped](std::byte*) { munmap(start, mapped); }};
}

void prefer_huge_pages(void* memory, Index bytes) {
  const Index lead = floor_mod(-reinterpret_cast<Index>(memory), kHugePageBytes);
  const Index pages = (bytes - lead) / kHugePageBytes;
  // This is only a hint, and small pages serve where it fails.
  if (pages > 0) madvise(static_cast<std::byte*>(memory) + lead, pages * kHugePageBytes, MADV_HUGEPAGE);
}

Library::Library(const fs::path& file) : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw RunError(dlerror());
}

void* Library::symbol(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) throw RunError(text("a library lacks the function {}", name));
  return address;
}

fs::path cache_folder() {
  const char* const chosen = std::getenv("XDG_CACHE_HOME");
  if (chosen != nullptr && fs::path(chosen).is_absolute()) return chosen;
  const char* const home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache" : fs::path();
}

void set_variable(const char* name, const char* value) { REFOCAL_CHECK(setenv(name, value, 1) == 0); }

void set_up_program() {}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM}) REFOCAL_CHECK(sigaction(number, &action, nullptr) == 0);
  // A terminal that closes also asks to stop, unless nohup has the signal ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) REFOCAL_CHECK(sigaction(SIGHUP, &action, nullptr) == 0);
  // A limit on file size then fails the write, which we report, instead of killing the process.
  REFOCAL_CHECK(std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
}

bool interrupt_requested() { return interrupted; }

}  // namespace refocal::platform
