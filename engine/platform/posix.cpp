#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <random>
#include <system_error>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;
using Stdio = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::atomic<bool> interrupted = false;

std::string last_error() { return std::generic_category().message(errno); }

Stdio open_file(const fs::path& path, const char* mode) { return {std::fopen(path.c_str(), mode), &std::fclose}; }

/// Repeats pread or pwrite until all bytes have moved.
template <class Call, class Byte>
void transfer(Call call, std::FILE* file, Index offset, Byte* data, Index bytes, const char* verb,
              const std::string& description) {
  for (Index done = 0; done < bytes;) {
    const ssize_t moved = call(fileno(file), data + done, bytes - done, offset + done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0)
      throw RunError(text("cannot {} {}: {}", verb, description, moved < 0 ? last_error() : "it ends too early"));
    done += moved;
  }
}

}  // namespace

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
  // Only a hint: where it fails, small pages serve.
  if (pages > 0) madvise(static_cast<std::byte*>(memory) + lead, pages * kHugePageBytes, MADV_HUGEPAGE);
}

Index available_memory() {
  // Unlike the count of free pages, this includes the file cache that the kernel would give up.
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (Index kibibytes = 0; word == "MemAvailable:" && table >> kibibytes) return kibibytes * kKiB;
  }
  return Index{sysconf(_SC_AVPHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

Library::Library(const std::string& name, int version, const fs::path& folder) {
  const std::string file = text("lib{}.so.{}", name, version);
  for (const fs::path& path : {fs::path(file), folder / file}) {
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  throw RunError(text("cannot load {}; put its folder on LD_LIBRARY_PATH ({})", file, dlerror()));
}

void* Library::symbol(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) throw RunError(text("a library lacks the function {}", name));
  return address;
}

File::File(const fs::path& path, std::string description)
    : description_(std::move(description)), file_(open_file(path, "r+e")) {
  if (!file_) throw RunError(text("cannot open {}: {}", description_, last_error()));
}

File File::scratch(const fs::path& folder) {
  const fs::path path = create_unique_file(folder, ".refocal-scratch-");
  File file(path, text("a scratch file in {}", folder.string()));
  fs::remove(path);
  return file;
}

void File::close() {
  if (std::fclose(file_.release()) != 0) throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void File::read(Index offset, std::byte* data, Index bytes) const {
  transfer(pread, file_.get(), offset, data, bytes, "read", description_);
}

void File::write(Index offset, const std::byte* data, Index bytes) const {
  transfer(pwrite, file_.get(), offset, data, bytes, "write", description_);
}

fs::path create_unique_file(const fs::path& folder, const std::string& prefix) {
  // Not mkstemp, whose files only their owner may read.
  std::random_device random;
  while (true) {
    fs::path path = folder / text("{}{:08x}", prefix, random());
    if (open_file(path, "wxe")) return path;
    if (errno != EEXIST) throw InputError(text("cannot write in the folder {}: {}", folder.string(), last_error()));
  }
}

void sync(const fs::path& path) {
  const Stdio file = open_file(path, "re");
  // EINVAL: this file system has nothing to sync, as with folders on some network shares.
  if (!file || (fsync(fileno(file.get())) != 0 && errno != EINVAL)) {
    throw RunError(text("cannot sync {}: {}", path.string(), last_error()));
  }
}

bool rename_if_absent(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS and some others cannot do it in one step.
  if (fs::exists(fs::symlink_status(to))) return false;
  fs::rename(from, to);
  return true;
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM}) REFOCAL_CHECK(sigaction(number, &action, nullptr) == 0);
  // A terminal that closes asks the same, unless nohup has said otherwise.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) REFOCAL_CHECK(sigaction(SIGHUP, &action, nullptr) == 0);
  // A limit on file size then fails the write, which we report, instead of killing the process.
  REFOCAL_CHECK(std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
}

bool interrupt_requested() { return interrupted; }

}  // namespace refocal::platform
