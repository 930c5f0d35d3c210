#include <cstring>
#include <vector>

#include "engine/platform/file.hpp"
#include "engine/platform/names.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

constexpr const wchar_t* kSeparators = L"\\/";
constexpr DWORD kItself = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;

bool is_on_server(const fs::path& path) {
  return path.native().size() > 2 && path.native().find_first_not_of(kSeparators) == 2;
}

bool is_folder_itself(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(long_name(path).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

/// Unlike MoveFileEx, this replaces a file that is open. Only NTFS has it.
bool try_posix_rename(const fs::path& from, const fs::path& to) {
  const Handle file = open_shared(from, DELETE, OPEN_EXISTING, kItself);
  if (!file) return false;
  const std::wstring name = long_name(to);
  const std::size_t name_bytes = name.size() * sizeof(wchar_t);
  std::vector<std::byte> bytes(sizeof(FILE_RENAME_INFO) + name_bytes);
  auto* const request = reinterpret_cast<FILE_RENAME_INFO*>(bytes.data());
  request->Flags = FILE_RENAME_FLAG_REPLACE_IF_EXISTS | FILE_RENAME_FLAG_POSIX_SEMANTICS;
  request->FileNameLength = name_bytes;
  std::memcpy(&bytes[offsetof(FILE_RENAME_INFO, FileName)], name.data(), name_bytes);
  return SetFileInformationByHandle(file.get(), FileRenameInfoEx, request, bytes.size()) != 0;
}

/// Virus scanners and indexers hold a new file open for a moment, so it tries for about two seconds. A folder
/// is held by any file in it, and gets half a minute.
std::error_code move_patiently(const fs::path& from, const fs::path& to, bool replaces) {
  const DWORD longest_pause = is_folder_itself(from) && !is_taken(to) ? 16384 : 1024;
  for (DWORD pause = 1;; pause *= 2) {
    if (MoveFileExW(long_name(from).c_str(), long_name(to).c_str(), replaces ? MOVEFILE_REPLACE_EXISTING : 0) != 0)
      return {};
    const DWORD error = GetLastError();
    const bool may_be_open = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    if (may_be_open && replaces && try_posix_rename(from, to)) return {};
    if (!may_be_open || pause > longest_pause) return {static_cast<int>(error), std::system_category()};
    Sleep(pause);
  }
}

}  // namespace

fs::path final_name(const Handle& file) {
  if (!file) return {};
  const std::wstring name = filled_text([&](wchar_t* buffer, DWORD size) {
    return GetFinalPathNameByHandleW(file.get(), buffer, size, VOLUME_NAME_DOS);
  });
  constexpr std::wstring_view kServerPrefix = LR"(\\?\UNC\)";
  constexpr std::wstring_view kPrefix = LR"(\\?\)";
  if (name.starts_with(kServerPrefix)) return LR"(\\)" + name.substr(kServerPrefix.size());
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : name;
}

fs::path root_of(const fs::path& path) {
  if (!is_on_server(path)) return path.is_absolute() ? path.root_path() : fs::path();
  const std::wstring& name = path.native();
  const std::size_t server_end = name.find_first_of(kSeparators, 2);
  const std::size_t share_end = server_end == name.npos ? name.npos : name.find_first_of(kSeparators, server_end + 1);
  return share_end == name.npos ? name : name.substr(0, share_end + 1);
}

fs::path named_in(const fs::path& folder, const fs::path& name) {
  if (is_on_server(name)) return name;
  const bool starts_at_share = is_on_server(folder) && name.has_root_directory() && !name.has_root_name();
  return starts_at_share ? root_of(folder) / name.relative_path() : folder / name;
}

fs::path absolute_path(const fs::path& path) {
  if (!root_of(path).empty()) return path;
  // Each drive has a current folder of its own, as in D:scan.h5.
  return path.has_root_name() ? absolute(path.root_name()) / path.relative_path() : named_in(fs::current_path(), path);
}

fs::path real_path(const fs::path& path, std::error_code& failure) {
  failure.clear();
  // Windows takes .. out before it follows links.
  fs::path whole = normal_path(absolute_path(path));
  fs::path rest;
  for (fs::path start = whole;; start = start.parent_path()) {
    if (const fs::path found = final_name(open_shared(start, 0)); !found.empty())
      return rest.empty() ? found : found / rest;
    if (below_root(start).empty()) return whole;
    rest = rest.empty() ? start.filename() : start.filename() / rest;
  }
}

std::string comparable_name(const fs::path& name) {
  std::wstring letters = name.native();
  const auto length = static_cast<int>(letters.size());
  LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, name.c_str(), length, letters.data(), length);
  return fs::path(letters).string();
}

// Files in OneDrive are reparse points too, but stand for no other name.
bool is_link(const fs::path& path) {
  const Handle file = open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, kItself);
  FILE_ATTRIBUTE_TAG_INFO kind{};
  return file && GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &kind, sizeof kind) != 0 &&
         (kind.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(kind.ReparseTag) != 0;
}

std::error_code try_rename(const fs::path& from, const fs::path& to) {
  return move_patiently(from, to, !is_folder_itself(from));
}

bool rename_if_absent(const fs::path& from, const fs::path& to) {
  const std::error_code failure = move_patiently(from, to, false);
  if (failure && !is_taken(to)) throw fs::filesystem_error("cannot rename", from, to, failure);
  return !failure;
}

void remove_tree(const fs::path& path) {
  // What is read-only cannot be removed, and Explorer and OneDrive mark folders so.
  if (!is_link(path)) SetFileAttributesW(long_name(path).c_str(), FILE_ATTRIBUTE_NORMAL);
  if (!is_folder_itself(path)) return static_cast<void>(DeleteFileW(long_name(path).c_str()));
  std::vector<fs::path> content;
  if (!is_link(path)) {
    std::error_code ignored;
    for (fs::directory_iterator entry(path, ignored); entry != end(entry); entry.increment(ignored))
      content.push_back(*entry);
  }
  for (const fs::path& entry : content) remove_tree(entry);
  RemoveDirectoryW(long_name(path).c_str());
}

}  // namespace refocal::platform
