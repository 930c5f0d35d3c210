#include "engine/platform/windows_api.hpp"

#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"

namespace refocal::platform {

namespace fs = std::filesystem;

std::string last_error() {
  const DWORD code = GetLastError();
  const std::wstring words = filled_text([&](wchar_t* buffer, DWORD size) {
    constexpr DWORD kOneLine =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    return FormatMessageW(kOneLine, nullptr, code, 0, buffer, size, nullptr);
  });
  SetLastError(code);
  if (words.empty()) return text("Windows error {}", code);
  return fs::path(words.substr(0, words.find_last_not_of(L". \r\n") + 1)).string();
}

Handle own(HANDLE handle) {
  return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, [](void* opened) { return CloseHandle(opened); }};
}

Handle make_event(Reset reset) {
  Handle event = own(CreateEventW(nullptr, reset == Reset::manual ? TRUE : FALSE, FALSE, nullptr));
  if (!event) throw RunError("cannot make an event: " + last_error());
  return event;
}

std::wstring name_of_stop_event(DWORD process) { return L"Local\\refocal-stop-" + std::to_wstring(process); }

std::wstring long_name(const fs::path& path) {
  constexpr std::size_t kLongestFolder = MAX_PATH - 12;
  // The prefix also stops the system from tidying the path, so that is done first.
  std::wstring full =
      filled_text([&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(path.c_str(), size, buffer, nullptr); });
  if (full.size() < kLongestFolder || full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

Handle open_shared(const fs::path& path, DWORD rights, DWORD disposition, DWORD flags, Access access) {
  SECURITY_ATTRIBUTES* const security = access == Access::owner_only ? owner_only_at(path) : nullptr;
  // Virus scanners and backups keep writers out of a file just after it was closed. This waits about eight seconds.
  const DWORD longest_pause = (rights & GENERIC_WRITE) != 0 ? 4096 : 0;
  for (DWORD pause = 1;; pause *= 2) {
    Handle file =
        own(CreateFileW(long_name(path).c_str(), rights, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                        security, disposition, flags, nullptr));
    if (file || GetLastError() != ERROR_SHARING_VIOLATION || pause > longest_pause) return file;
    Sleep(pause);
  }
}

bool try_flush(const Handle& file) {
  return FlushFileBuffers(file.get()) != 0 || GetLastError() == ERROR_INVALID_FUNCTION ||
         GetLastError() == ERROR_NOT_SUPPORTED;
}

std::wstring variable(const wchar_t* name) {
  return filled_text([&](wchar_t* buffer, DWORD size) { return GetEnvironmentVariableW(name, buffer, size); });
}

std::vector<fs::path> folders_on_path() {
  std::wistringstream list(variable(L"PATH"));
  std::vector<fs::path> folders;
  for (std::wstring folder; std::getline(list, folder, L';');) {
    std::erase(folder, L'"');
    if (!root_of(folder).empty()) folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace refocal::platform
