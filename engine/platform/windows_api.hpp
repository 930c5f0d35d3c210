#pragma once

// What the files for Windows share. They make only wide calls, because the program that loads librefocal need not have
// UTF-8 as its code page.

#include <windows.h>

#include <filesystem>
#include <string>
#include <vector>

#include "engine/platform/file.hpp"
#include "engine/platform/last_error.hpp"

namespace refocal::platform {

/// It is empty after either kind of failure that calls report, null and INVALID_HANDLE_VALUE.
Handle own(HANDLE handle);

/// Owns what a call has allocated for its caller.
using LocalMemory = std::unique_ptr<void, decltype(&LocalFree)>;

enum class Reset : std::uint8_t { automatic, manual };

/// Throws RunError.
Handle make_event(Reset reset);

/// The event by which a process is asked to stop, as SIGTERM does elsewhere. catch_interrupts makes it.
std::wstring name_of_stop_event(DWORD process);

/// The path as calls take it at any length.
std::wstring long_name(const std::filesystem::path& path);

/// Opens a file or a folder, and leaves others free to read, write, rename and remove it.
Handle open_shared(const std::filesystem::path& path, DWORD rights, DWORD disposition = OPEN_EXISTING,
                   DWORD flags = FILE_FLAG_BACKUP_SEMANTICS, Access access = Access::usual);

/// The real path of an open file. It is empty if the handle is, or if the file system cannot tell.
std::filesystem::path final_name(const Handle& file);

/// Lets only this user and the system use what is made with it, and what is later made in that. Throws RunError.
SECURITY_ATTRIBUTES* owner_only();

/// The same for a file, but null on a server, which may know this user by another identity and lock them out.
SECURITY_ATTRIBUTES* owner_only_at(const std::filesystem::path& path);

/// Returns whether all that was written is on the disk. Some network file systems have nothing to flush.
bool try_flush(const Handle& file);

/// Gives what `fill(buffer, size)` writes, or nothing if that fails. It must return the text's length, or at least
/// `size` if that is too small.
template <class Fill>
std::wstring filled_text(const Fill& fill) {
  for (std::wstring buffer(MAX_PATH, L'\0');; buffer.resize(2 * buffer.size())) {
    const DWORD length = fill(buffer.data(), static_cast<DWORD>(buffer.size()));
    // Some calls count the final null of a text that they have cut short, and some do not.
    if (length + 1 < buffer.size()) return buffer.substr(0, length);
  }
}

/// The line from which a program gets these arguments back unchanged.
std::wstring command_line(const std::filesystem::path& program, const std::vector<std::string>& arguments);

/// It is empty if the variable is not set.
std::wstring variable(const wchar_t* name);

/// The absolute folders on the user's path.
std::vector<std::filesystem::path> folders_on_path();

}  // namespace refocal::platform
