#pragma once

// Every call to the operating system is behind this folder's headers. Files are named after the system that
// they serve.

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

#include "engine/core/buffer.hpp"

namespace refocal::platform {

inline constexpr Index kHugePageBytes = 2 * kMiB;

/// Allocates zeroed, untouched memory. Large buffers ask for huge pages, which are much cheaper to touch and to pin.
Buffer allocate_pages(Index bytes);

/// Asks for huge pages under memory that someone else has allocated, and that is about to be filled.
void prefer_huge_pages(void* memory, Index bytes);

/// Bytes of host memory that can be taken without swapping, and within the limits of a container or a batch job.
/// Tests name another root for the system's tables.
Index available_memory(const std::filesystem::path& root = "/");

/// Where this user's programs keep what they can make again. It is empty if the user has no such place.
std::filesystem::path cache_folder();

/// Identifies this boot of this machine.
std::string boot_id();

/// A shared library that stays loaded until the process ends, as the CUDA libraries expect.
class Library {
 public:
  /// A bare name is looked for on the system's path. What a library needs may lie beside it. Throws RunError.
  explicit Library(const std::filesystem::path& file);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_ = nullptr;
};

/// Sets a variable of this process's environment.
void set_variable(const char* name, const char* value);

/// A program calls this first. Its streams and files then pass bytes unchanged, its console shows UTF-8, and its paths
/// may be long.
void set_up_program();

bool is_terminal(std::FILE* stream);

/// From now on, Ctrl-C and requests to terminate only set interrupt_requested(). A second one ends the process.
void catch_interrupts();
bool interrupt_requested();

}  // namespace refocal::platform

/// Declares a member that points to the function of this name in the member `library`, a platform::Library.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared.
#define REFOCAL_LOAD(name) decltype(&::name) name = library.function<decltype(::name)>(#name)
