#pragma once

// Every call to the operating system is behind this folder's headers. A port adds files beside the posix ones.

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

#include "engine/core/buffer.hpp"

namespace refocal::platform {

inline constexpr Index kHugePageBytes = 2 * kMiB;

/// Zeroed, untouched memory. Large buffers ask for huge pages, which are much cheaper to touch and to pin.
Buffer allocate_pages(Index bytes);

/// Asks the same for memory that someone else has allocated, and that is about to be filled.
void prefer_huge_pages(void* memory, Index bytes);

/// Bytes of host memory that can be taken without swapping.
Index available_memory();

/// A shared library that stays loaded until the process ends, as the CUDA libraries expect.
class Library {
 public:
  /// Looks for lib`name` of this major version on the system's path, then in `folder`. Throws RunError.
  Library(const std::string& name, int version, const std::filesystem::path& folder);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_ = nullptr;
};

/// An open file, which threads may read and write at once. Failures throw RunError.
class File {
 public:
  /// Opens a file that exists. `description` is what messages call it.
  File(const std::filesystem::path& path, std::string description);

  /// A file without a name, which the system removes when it is closed or the process dies.
  static File scratch(const std::filesystem::path& folder);

  void read(Index offset, std::byte* data, Index bytes) const;
  void write(Index offset, const std::byte* data, Index bytes) const;

  /// Network file systems may report a failed write only here.
  void close();

 private:
  std::string description_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Creates an empty file in `folder`, named `prefix` and a suffix that no other file has. Throws InputError.
std::filesystem::path create_unique_file(const std::filesystem::path& folder, const std::string& prefix);

/// Waits until a file's content, or a folder's entries, are on the disk.
void sync(const std::filesystem::path& path);

/// Renames in one step, unless `to` exists: then returns false.
bool rename_if_absent(const std::filesystem::path& from, const std::filesystem::path& to);

bool is_terminal(std::FILE* stream);

/// From now on, Ctrl-C and requests to terminate only set interrupt_requested(). A second one ends the process.
void catch_interrupts();
bool interrupt_requested();

}  // namespace refocal::platform

/// Declares a member that points to the function of this name in the member `library`, a platform::Library.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared.
#define REFOCAL_LOAD(name) decltype(&::name) name = library.function<decltype(::name)>(#name)
