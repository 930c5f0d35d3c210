#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "engine/core/buffer.hpp"

namespace refocal::platform {

using Stdio = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// An open file, which threads may read and write at once. Failures throw RunError.
class File {
 public:
  /// Opens a file that exists. `description` is what messages call it.
  File(const std::filesystem::path& path, std::string description);

  /// The same, only to read it. Throws InputError.
  static File to_read(const std::filesystem::path& path);

  /// Opens a file, which it creates if need be, and gives it this size. What it gains takes no space until written.
  static File sized(const std::filesystem::path& path, std::string description, Index bytes);

  /// The same for a file without a name, which the system removes when it is closed or the process dies.
  static File scratch(const std::filesystem::path& folder, Index bytes);

  /// The pieces lie one after the other in the file.
  void read(Index offset, std::span<const std::span<std::byte>> pieces) const;
  void write(Index offset, std::span<const std::span<const std::byte>> pieces) const;
  void read(Index offset, std::byte* data, Index bytes) const;
  void write(Index offset, const std::byte* data, Index bytes) const;

  [[nodiscard]] Index size() const;

  /// Asks for space ahead of writing. Returns whether it was given.
  [[nodiscard]] bool reserve(Index offset, Index bytes) const;

  /// File systems let one writer into a file at a time. Where there is a way round that, this takes it and says so.
  bool admit_many_writers();

  /// Waits until all that has been written is on the disk.
  void sync() const;

  /// Network file systems may report a failed write only here.
  void close();

 private:
  File(Stdio file, std::string description) : description_(std::move(description)), file_(std::move(file)) {}

  [[nodiscard]] bool try_mapped_write(Index offset, const std::byte* data, Index bytes) const;

  std::string description_;
  Stdio file_;
  Buffer mapping_;
};

/// Keeps other processes out until it is destroyed, or this one dies.
class Lock {
 public:
  /// Makes the file and its folder. Nothing if another process holds it. Its holder may remove both. Throws InputError.
  static std::optional<Lock> try_take(const std::filesystem::path& file);

 private:
  explicit Lock(Stdio file) : file_(std::move(file)) {}

  Stdio file_;
};

struct FileFacts {
  /// The same for all that is on one file system.
  Index volume = 0;
  /// Less than the size, for a file with gaps.
  Index bytes_on_disk = 0;
  /// Tells the files of one volume apart.
  std::uint64_t number = 0;
  /// The size and the time of the last write.
  std::string written;
  /// Changes with any property too, and no tool can set it back.
  std::string touched;
};

/// Throws InputError.
FileFacts facts_of(const std::filesystem::path& path);

/// Creates an empty file in `folder`, named `prefix` and a suffix that no other file has. Throws InputError.
std::filesystem::path create_unique_file(const std::filesystem::path& folder, const std::string& prefix);

/// Waits until a file's content, or a folder's entries, are on the disk.
void sync(const std::filesystem::path& path);

/// Renames in one step, unless `to` exists: then returns false.
bool rename_if_absent(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace refocal::platform
