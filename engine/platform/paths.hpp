#pragma once

// These stand in for the functions of std::filesystem that go wrong on Windows. There the standard library sees no
// links, and takes \\server\share for a folder of the current drive.

#include <filesystem>
#include <system_error>

namespace refocal::platform {

/// The start of a path that no name can go above: /, C:\ or \\server\share\. A relative path has none.
std::filesystem::path root_of(const std::filesystem::path& path);

/// The rest of the path.
std::filesystem::path below_root(const std::filesystem::path& path);

/// What `name` means when it is given in `folder`. Unlike the operator /, this suits a name that may have any root.
std::filesystem::path named_in(const std::filesystem::path& folder, const std::filesystem::path& name);

/// Puts the current folder in front if need be, and changes nothing else. So FILE:/dataset stays as it is.
std::filesystem::path absolute_path(const std::filesystem::path& path);

/// Takes out . and .., without asking the file system.
std::filesystem::path normal_path(const std::filesystem::path& path);

/// The absolute path with no links in it. Its end need not exist.
std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& failure);
std::filesystem::path real_path(const std::filesystem::path& path);

/// The way from `folder` to `path`, with forward slashes. Where there is none, as between drives, it is the real path.
std::filesystem::path relative_path(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Whether it is a symbolic link or a junction.
bool is_link(const std::filesystem::path& path);

/// Whether anything has this name, be it a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

/// Renames in one step, and replaces a file that has the new name. On Windows no file in a folder may be open.
std::error_code try_rename(const std::filesystem::path& from, const std::filesystem::path& to);
void rename_path(const std::filesystem::path& from, const std::filesystem::path& to);

/// Removes what it can of a file, or of a folder and its content. It follows no link.
void remove_tree(const std::filesystem::path& path);

}  // namespace refocal::platform
