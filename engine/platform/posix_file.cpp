#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/file_parts.hpp"
#include "engine/platform/last_error.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::platform {
namespace {

/// MADV_POPULATE_WRITE, which the headers of an old glibc lack. A kernel before 5.14 refuses it.
constexpr int kPopulateForWriting = 23;

namespace fs = std::filesystem;

Handle open_file(const fs::path& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), [](void* file) { return std::fclose(static_cast<std::FILE*>(file)); }};
}

int descriptor_of(const Handle& file) { return fileno(static_cast<std::FILE*>(file.get())); }

/// Returns false, with the cause in errno, if the file can be neither made nor opened with these further flags.
bool try_create(const fs::path& path, int flags, Access access) {
  const mode_t mode = access == Access::owner_only ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
  return descriptor >= 0 && close(descriptor) == 0;
}

/// Any failure but another's lock means a file system without locks, as on some clusters.
bool try_flock(int descriptor, int kind) { return flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

/// Returns false if `path` is left without the list that `model` has, or with one that it has inherited.
bool try_copy_access_list(const fs::path& model, const fs::path& path) {
  constexpr const char* kName = "system.posix_acl_access";
  std::vector<char> list(XATTR_SIZE_MAX);
  const ssize_t bytes = getxattr(model.c_str(), kName, list.data(), list.size());
  if (bytes >= 0) return setxattr(path.c_str(), kName, list.data(), bytes, 0) == 0;
  return removexattr(path.c_str(), kName) == 0 || errno == ENODATA || errno == ENOTSUP;
}

/// EINVAL means that this file system has nothing to sync, as with folders on some network shares.
bool try_sync(const Handle& file) { return file && (fsync(descriptor_of(file)) == 0 || errno == EINVAL); }

/// Repeats preadv or pwritev until all bytes have moved.
template <class Call, class Byte>
void transfer(Call call, const Handle& file, Index offset, std::span<const std::span<Byte>> pieces, const char* verb,
              const std::string& description) {
  std::vector<iovec> vectors;
  for (const std::span<Byte> piece : pieces) {
    if (!piece.empty()) vectors.push_back({const_cast<std::byte*>(piece.data()), piece.size()});
  }
  for (std::span<iovec> left = vectors; !left.empty();) {
    const ssize_t moved = call(descriptor_of(file), left.data(), std::min<std::size_t>(left.size(), IOV_MAX), offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0)
      throw RunError(text("cannot {} {}: {}", verb, description, moved < 0 ? last_error() : "it ends too early"));
    offset += moved;
    std::size_t rest = moved;
    for (; !left.empty() && rest >= left[0].iov_len; left = left.subspan(1)) rest -= left[0].iov_len;
    if (rest > 0) left[0] = {static_cast<std::byte*>(left[0].iov_base) + rest, left[0].iov_len - rest};
  }
}

/// Has whole huge pages put behind a mapped part of a file. Writers then meet 512 times less often at the file's index
/// of pages. A kernel before 6.1 refuses, as does one that has no huge page, and small ones serve then.
void ask_for_huge_pages(std::byte* start, Index bytes) {
  constexpr int kCollapse = 25;  // This is MADV_COLLAPSE, which older headers lack.
  bytes -= bytes % kHugePageBytes;
  // A stretch without any page would be passed over.
  for (Index offset = 0; offset < bytes; offset += kHugePageBytes) madvise(start + offset, 1, kPopulateForWriting);
  madvise(start, bytes, kCollapse);
  madvise(start, bytes, MADV_DONTNEED);
}

}  // namespace

Handle open_existing(const fs::path& path, Use use) { return open_file(path, use == Use::write ? "r+e" : "re"); }

File File::sized(const fs::path& path, std::string description, Index bytes, Access access) {
  if (!try_create(path, 0, access)) throw RunError(text("cannot write {}: {}", description, last_error()));
  File file(path, std::move(description));
  file.resize(bytes);
  return file;
}

File File::scratch(const fs::path& folder, Index bytes) {
  const auto remove = [](const fs::path* path) { unlink(path->c_str()); };
  const fs::path path = create_unique_file(folder, ".refocal-scratch-", Access::owner_only);
  const std::unique_ptr<const fs::path, decltype(remove)> name(&path, remove);
  return sized(path, text("a scratch file in {}", folder.string()), bytes);
}

void File::close() {
  mapping_ = {};
  if (std::fclose(static_cast<std::FILE*>(file_.release())) != 0)
    throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void File::read(Index offset, std::span<const std::span<std::byte>> pieces) const {
  transfer(preadv, file_, offset, pieces, "read", description_);
}

void File::write(Index offset, std::span<const std::span<const std::byte>> pieces) const {
  transfer(pwritev, file_, offset, pieces, "write", description_);
}

Index File::size() const {
  struct stat status{};
  if (fstat(descriptor_of(file_), &status) != 0) throw RunError(text("cannot read {}: {}", description_, last_error()));
  return status.st_size;
}

void File::resize(Index bytes) const {
  if (ftruncate(descriptor_of(file_), bytes) != 0)
    throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void File::keep_writers_out() const { try_lock_for_reading(descriptor_of(file_)); }

bool File::reserve(Index offset, Index bytes) const {
  if (offset + bytes <= mapping_.bytes()) ask_for_huge_pages(mapping_.data() + offset, bytes);
  return fallocate(descriptor_of(file_), FALLOC_FL_KEEP_SIZE, offset, bytes) == 0;
}

/// Only a file on tmpfs is mapped, because a disk's file system is slower through a mapping.
bool File::admit_many_writers() {
  struct statfs system{};
  if (fstatfs(descriptor_of(file_), &system) != 0 || system.f_type != TMPFS_MAGIC) return false;
  const Index bytes = size();
  // Huge pages need an aligned address, so the file is mapped into a wider range.
  const Index range_bytes = bytes + kHugePageBytes;
  void* const range = mmap(nullptr, range_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) return false;
  std::byte* const start = static_cast<std::byte*>(range) + floor_mod(-reinterpret_cast<Index>(range), kHugePageBytes);
  Buffer mapping(start, bytes, [range, range_bytes](std::byte* /*start*/) { munmap(range, range_bytes); });
  if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor_of(file_), 0) == MAP_FAILED)
    return false;
  mapping_ = std::move(mapping);
  return true;
}

bool File::try_mapped_write(Index offset, const std::byte* data, Index bytes) const {
  constexpr Index kMinBytes = 64 * kKiB;
  if (bytes < kMinBytes || offset + bytes > mapping_.bytes()) return false;
  const Index lead = offset % sysconf(_SC_PAGESIZE);
  std::byte* const pages = mapping_.data() + offset - lead;
  // Where there is no room this fails, whereas touching the page would end the process.
  if (madvise(pages, lead + bytes, kPopulateForWriting) != 0) return false;
  std::memcpy(pages + lead, data, bytes);
  // The file keeps the pages, and they no longer count as this process's memory.
  return madvise(pages, lead + bytes, MADV_DONTNEED) == 0;
}

void File::sync() const {
  if (!try_sync(file_)) throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void allow_gaps(const fs::path& /*file*/) {}

std::optional<Lock> Lock::try_take(const fs::path& file) {
  const auto refuse = [&] { refuse_folder(file.parent_path().parent_path()); };
  // The last holder may remove the file between any two of these calls.
  for (int attempt = 0; attempt < kLockAttempts; ++attempt) {
    if (mkdir(file.parent_path().c_str(), ACCESSPERMS) != 0 && errno != EEXIST) refuse();
    Handle opened = open_file(file, "ae");
    if (!opened && errno == ENOENT) continue;
    if (!opened) refuse();
    if (!try_flock(descriptor_of(opened), LOCK_EX)) return std::nullopt;
    struct stat locked{};
    struct stat named{};
    if (fstat(descriptor_of(opened), &locked) != 0) refuse();
    if (stat(file.c_str(), &named) == 0 && named.st_ino == locked.st_ino) return Lock(std::move(opened));
  }
  return std::nullopt;
}

bool try_lock_for_reading(int descriptor) { return try_flock(descriptor, LOCK_SH); }

FileFacts facts_of(const fs::path& path) {
  constexpr Index kBlockBytes = 512;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw InputError(text("cannot find {}: {}", path.string(), last_error()));
  return {static_cast<Index>(status.st_dev), status.st_blocks * kBlockBytes, status.st_ino,
          text("{} {}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
          text("{}.{:09}", status.st_ctim.tv_sec, status.st_ctim.tv_nsec)};
}

std::optional<Index> free_space(const fs::path& folder) {
  std::error_code failure;
  const fs::space_info disk = space(folder, failure);
  return failure || disk.capacity == 0 ? std::nullopt : std::optional<Index>(disk.available);
}

std::string obstacle_to_writing(const fs::path& /*path*/) { return {}; }

fs::path create_unique_file(const fs::path& folder, const std::string& prefix, Access access) {
  // mkstemp would not do, because only their owner may read its files.
  while (true) {
    fs::path path = folder / random_name(prefix);
    if (try_create(path, O_EXCL, access)) return path;
    if (errno != EEXIST) refuse_folder(folder);
  }
}

fs::path create_private_folder(const fs::path& folder, const std::string& prefix) {
  std::string name = (folder / (prefix + "XXXXXX")).string();
  if (mkdtemp(name.data()) == nullptr) refuse_folder(folder);
  return name;
}

bool claim_private_folder(const fs::path& folder) {
  // What either call fails to make, stat does not find.
  mkdir(folder.parent_path().c_str(), S_IRWXU);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat found{};
  return stat(folder.c_str(), &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid() &&
         (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void copy_access(const fs::path& model, const fs::path& path) {
  struct stat wanted{};
  if (stat(model.c_str(), &wanted) != 0) return;
  mode_t mode = wanted.st_mode & ACCESSPERMS;
  const bool is_folder = is_directory(path);
  if (is_folder) mode |= S_IRWXU | (mode & (S_IRGRP | S_IROTH)) >> 2;
  // Only root may give a file away. What was meant for one group is not given to another.
  const bool has_group = chown(path.c_str(), wanted.st_uid, wanted.st_gid) == 0 ||
                         chown(path.c_str(), static_cast<uid_t>(-1), wanted.st_gid) == 0;
  if (!has_group || !try_copy_access_list(model, path)) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  chmod(path.c_str(), mode);  // Where this fails, as on FAT, all files have one mode.
}

bool is_private(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IROTH) == 0;
}

void make_private(const fs::path& path) {
  std::error_code ignored;  // Some file systems have one mode for all files.
  permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
}

void sync(const fs::path& path) {
  if (!try_sync(open_file(path, "re"))) throw RunError(text("cannot sync {}: {}", path.string(), last_error()));
}

bool rename_if_absent(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS and some others cannot do it in one step.
  if (fs::exists(fs::symlink_status(to))) return false;
  fs::rename(from, to);
  return true;
}

}  // namespace refocal::platform
