#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal {

/// Files that were found in a folder or by a pattern.
struct FileListing {
  /// Names start here. They are strings, since a path takes several times the memory.
  std::filesystem::path base;
  std::vector<std::string> names;
  /// The folders that were searched. A file that is added changes one of them.
  std::vector<std::filesystem::path> folders;
  /// Whether a file that is gone reads as a fill value, as a Zarr's chunk does, and not as an error.
  bool may_vanish_unnoticed = false;
};

/// The files that make up one array, and how each was when it was found. It takes about 100 bytes a file.
class FrameFiles {
 public:
  /// Throws InputError if a file cannot be found.
  explicit FrameFiles(FileListing listing);

  [[nodiscard]] Index count() const { return std::ssize(stamps_); }
  [[nodiscard]] std::filesystem::path path(Index frame) const { return listing_.base / listing_.names[frame]; }
  [[nodiscard]] const std::vector<std::filesystem::path>& folders() const { return listing_.folders; }

  /// It differs once a frame has been added, removed, renamed or touched, but not for other files in the folder.
  [[nodiscard]] const std::string& digest() const { return digest_; }

  /// Whether this is one of the files or of their folders, under any name.
  [[nodiscard]] bool has(const std::filesystem::path& other) const;

  /// Whether the file has been written to or replaced. One that is gone counts only if it may vanish unnoticed.
  [[nodiscard]] bool has_changed(Index frame) const;

 private:
  struct Stamp {
    Index volume = 0;
    std::uint64_t number = 0;
    std::uint64_t written = 0;
  };

  FileListing listing_;
  std::vector<Stamp> stamps_;
  std::string digest_;
};

}  // namespace refocal
