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

/// Owns an open file, or another object of the system's.
using Handle = std::unique_ptr<void, int (*)(void*)>;

/// The prefix of every file that does not outlast the call that made it.
inline constexpr const char* kTemporaryPrefix = "refocal-partial-";

/// Who may use a new file: those whom the user's settings admit, or its owner alone.
enum class Access : std::uint8_t { usual, owner_only };

/// An open file, which threads may read and write at once. Failures throw RunError.
class File {
 public:
  /// Opens a file that exists. `description` is what messages call it.
  File(const std::filesystem::path& path, std::string description);

  /// Opens an existing file only to read it. Throws InputError.
  static File to_read(const std::filesystem::path& path);

  /// Opens a file, which it creates if need be, and gives it this size. What it gains takes no space until written.
  static File sized(const std::filesystem::path& path, std::string description, Index bytes,
                    Access access = Access::usual);

  /// Creates a file of this size which the system removes when it is closed or the process dies.
  static File scratch(const std::filesystem::path& folder, Index bytes);

  /// These read and write pieces that lie one after the other in the file.
  void read(Index offset, std::span<const std::span<std::byte>> pieces) const;
  void write(Index offset, std::span<const std::span<const std::byte>> pieces) const;
  void read(Index offset, std::byte* data, Index bytes) const;
  void write(Index offset, const std::byte* data, Index bytes) const;

  [[nodiscard]] Index size() const;
  void resize(Index bytes) const;

  /// Keeps writers that lock out of the file until it is closed, where it has locks and none is in it.
  void keep_writers_out() const;

  /// Asks for space ahead of writing, from a multiple of 2 MiB on. Returns whether it was given.
  [[nodiscard]] bool reserve(Index offset, Index bytes) const;

  /// File systems let one writer into a file at a time. This maps the file where that avoids the limit, and returns
  /// whether it did.
  bool admit_many_writers();
  [[nodiscard]] bool has_many_writers() const { return mapping_.bytes() > 0; }

  /// Waits until all that has been written is on the disk.
  void sync() const;

  /// Network file systems may report a failed write only here.
  void close();

 private:
  File(std::string description, Handle file) : description_(std::move(description)), file_(std::move(file)) {}

  [[nodiscard]] bool try_mapped_write(Index offset, const std::byte* data, Index bytes) const;

  std::string description_;
  Handle file_;
  Buffer mapping_;
};

/// Has the gaps in a file that another library has just made take no space and no time, as those of File::sized do.
/// NTFS would write zeros up to each write.
void allow_gaps(const std::filesystem::path& file);

/// Keeps other processes out until it is destroyed, or this one dies.
class Lock {
 public:
  /// Creates the file and its folder, and locks it. It returns nothing if another process holds the lock. The holder
  /// may remove the file and the folder. Throws InputError.
  static std::optional<Lock> try_take(const std::filesystem::path& file);

 private:
  explicit Lock(Handle file) : file_(std::move(file)) {}

  Handle file_;
};

/// Keeps writers that lock out of an open file, until it is closed. Returns false if one is in it. On a file system
/// without locks it does nothing.
bool try_lock_for_reading(int descriptor);

struct FileFacts {
  /// Identifies the file system.
  Index volume = 0;
  /// The space that the file takes, which for a sparse file is less than its size.
  Index bytes_on_disk = 0;
  /// Tells the files of one volume apart.
  std::uint64_t number = 0;
  /// The size and the time of the last write.
  std::string written;
  /// The time of the last change to the content or to any property. No tool can set it back.
  std::string touched;
};

/// Throws InputError if the file cannot be found.
FileFacts facts_of(const std::filesystem::path& path);

/// The bytes that this user may still write in a folder. Some network file systems do not know.
std::optional<Index> free_space(const std::filesystem::path& folder);

/// Says why the system would let no new file take this name, and is empty if it would. Only Windows has such causes:
/// it reserves some names, and replaces no file that a program holds open.
std::string obstacle_to_writing(const std::filesystem::path& path);

/// Creates an empty file in `folder`, named `prefix` and a suffix that no other file has. Throws InputError.
std::filesystem::path create_unique_file(const std::filesystem::path& folder, const std::string& prefix,
                                         Access access = Access::usual);

/// Creates a uniquely named folder that only its owner may enter. Throws InputError.
std::filesystem::path create_private_folder(const std::filesystem::path& folder, const std::string& prefix);

/// Creates a folder that only this user may enter, unless it exists. Returns whether it is now this user's, and no
/// other may write in it.
bool claim_private_folder(const std::filesystem::path& folder);

/// Gives `path` the owner, group, mode and access list of the file `model`, as far as this user and the file system
/// allow. Those who may read `model` may also enter a folder. It does nothing if there is no `model`.
void copy_access(const std::filesystem::path& model, const std::filesystem::path& path);

/// Whether a file exists, and is kept from other users.
bool is_private(const std::filesystem::path& path);

/// Keeps other users out of a file or a folder, where the file system can.
void make_private(const std::filesystem::path& path);

/// Waits until a file's content, or a folder's entries, are on the disk.
void sync(const std::filesystem::path& path);

/// Renames atomically. If `to` exists, it does nothing and returns false.
bool rename_if_absent(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace refocal::platform
