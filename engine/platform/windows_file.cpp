#include <windows.h>
// This needs the first.
#include <io.h>
#include <winioctl.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/core/digest.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/file_parts.hpp"
#include "engine/platform/names.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

/// Without this flag Windows lets only one thread at a time use a handle.
constexpr DWORD kManyThreads = FILE_FLAG_OVERLAPPED;

DWORD low_half(Index number) { return static_cast<DWORD>(number); }
DWORD high_half(Index number) { return static_cast<DWORD>(number >> 32); }

OVERLAPPED request_at(Index offset, HANDLE event = nullptr) {
  OVERLAPPED request{};
  request.Offset = low_half(offset);
  request.OffsetHigh = high_half(offset);
  request.hEvent = event;
  return request;
}

/// Waits for a call on a file with kManyThreads, given what it returned. It returns nothing if that fails.
std::optional<DWORD> finish(BOOL is_done, HANDLE file, OVERLAPPED& request) {
  DWORD moved = 0;
  const bool has_begun = is_done != 0 || GetLastError() == ERROR_IO_PENDING;
  return has_begun && GetOverlappedResult(file, &request, &moved, TRUE) != 0 ? std::optional(moved) : std::nullopt;
}

/// A reader such as h5py locks the whole of a file, which stops writes to a result that grows while it is read. Locks
/// do not apply to mappings.
bool try_write_past_lock(const Handle& file, Index offset, std::span<const std::byte> bytes) {
  constexpr Index kViewAlignment = 64 * kKiB;
  const Index end = offset + std::ssize(bytes);
  const Index start = offset - offset % kViewAlignment;
  const Handle mapping =
      own(CreateFileMappingW(file.get(), nullptr, PAGE_READWRITE, high_half(end), low_half(end), nullptr));
  if (!mapping) return false;
  const Handle view(MapViewOfFile(mapping.get(), FILE_MAP_WRITE, high_half(start), low_half(start), end - start),
                    [](void* memory) { return UnmapViewOfFile(memory); });
  if (!view) return false;
  std::ranges::copy(bytes, static_cast<std::byte*>(view.get()) + (offset - start));
  return FlushViewOfFile(view.get(), 0) != 0;
}

/// Reads or writes, as Byte is mutable or not, from an offset on.
template <class Byte>
class Transfer {
 public:
  Transfer(const Handle& file, const std::string& description, Index offset)
      : file_(file), description_(description), offset_(offset) {}

  /// Windows has no call that takes several buffers, so short pieces go through one.
  void move(std::span<const std::span<Byte>> pieces) {
    constexpr std::size_t kLongestShortPiece = 32 * kKiB;
    constexpr std::size_t kBatchBytes = 512 * kKiB;
    while (!pieces.empty()) {
      std::size_t count = 0;
      std::size_t bytes = 0;
      while (count < pieces.size() && pieces[count].size() <= kLongestShortPiece && bytes < kBatchBytes)
        bytes += pieces[count++].size();
      count > 1 ? move_together(pieces.first(count), bytes) : move_whole(pieces.front());
      pieces = pieces.subspan(std::max<std::size_t>(count, 1));
    }
  }

 private:
  static constexpr bool kWrites = std::is_const_v<Byte>;

  void move_together(std::span<const std::span<Byte>> pieces, std::size_t bytes) {
    batch_.resize(bytes);
    if constexpr (!kWrites) move_whole(batch_);
    for (auto place = batch_.begin(); const std::span<Byte> piece : pieces) {
      if constexpr (kWrites) {
        std::ranges::copy(piece, place);
      } else {
        std::copy_n(place, piece.size(), piece.begin());
      }
      place += std::ssize(piece);
    }
    if constexpr (kWrites) move_whole(batch_);
  }

  void move_whole(std::span<Byte> left) {
    // Network file systems refuse much more in one call.
    constexpr std::size_t kMaxBytes = 16 * kMiB;
    while (!left.empty()) {
      OVERLAPPED request = request_at(offset_, done_.get());
      const auto bytes = static_cast<DWORD>(std::min(left.size(), kMaxBytes));
      std::optional<DWORD> moved;
      if constexpr (kWrites) {
        moved = finish(WriteFile(file_.get(), left.data(), bytes, nullptr, &request), file_.get(), request);
        if (!moved && GetLastError() == ERROR_LOCK_VIOLATION && try_write_past_lock(file_, offset_, left.first(bytes)))
          moved = bytes;
      } else {
        moved = finish(ReadFile(file_.get(), left.data(), bytes, nullptr, &request), file_.get(), request);
      }
      if (!moved || *moved == 0) {
        const std::string cause = moved || GetLastError() == ERROR_HANDLE_EOF ? "it ends too early" : last_error();
        throw RunError(text("cannot {} {}: {}", kWrites ? "write" : "read", description_, cause));
      }
      offset_ += *moved;
      left = left.subspan(*moved);
    }
  }

  const Handle& file_;
  const std::string& description_;
  Index offset_;
  Handle done_ = make_event(Reset::manual);
  std::vector<std::byte> batch_;
};

/// Where this fails, as on exFAT, the file system writes zeros into the gaps.
void make_sparse(const Handle& file) {
  const Handle done = make_event(Reset::manual);
  OVERLAPPED request = request_at(0, done.get());
  finish(DeviceIoControl(file.get(), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, nullptr, &request), file.get(), request);
}

/// Locks stop reads and writes on Windows, so ours is on a byte far past any file's end. HDF5's cover that too. Any
/// failure but another's lock means a file system without locks.
bool try_lock(HANDLE file, DWORD kind) {
  const Handle done = make_event(Reset::manual);
  OVERLAPPED request = request_at(Index{1} << 62, done.get());
  const BOOL is_done = LockFileEx(file, kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &request);
  return is_done != 0 || finish(is_done, file, request) || GetLastError() != ERROR_LOCK_VIOLATION;
}

std::uint64_t joined(DWORD high, DWORD low) { return std::uint64_t{high} << 32U | low; }

/// Some network and cloud drives do not number their files.
bool is_file_number(std::uint64_t number) { return number != 0 && number != ~std::uint64_t{0}; }

/// It returns nothing if the file has lost its name, or that is about to go.
std::optional<FileFacts> facts_of_open(const Handle& file, const fs::path& path) {
  BY_HANDLE_FILE_INFORMATION identity{};
  FILE_BASIC_INFO times{};
  FILE_STANDARD_INFO sizes{};
  if (!file || GetFileInformationByHandle(file.get(), &identity) == 0 ||
      GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times) == 0 ||
      GetFileInformationByHandleEx(file.get(), FileStandardInfo, &sizes, sizeof sizes) == 0 || sizes.DeletePending != 0)
    return std::nullopt;
  std::uint64_t number = joined(identity.nFileIndexHigh, identity.nFileIndexLow);
  if (!is_file_number(number)) number = Digest().add(real_path(path).string()).value();
  return FileFacts{identity.dwVolumeSerialNumber, sizes.AllocationSize.QuadPart, number,
                   text("{} {}", sizes.EndOfFile.QuadPart, times.LastWriteTime.QuadPart),
                   text("{}", times.ChangeTime.QuadPart)};
}

Handle borrow(int descriptor) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)), [](void* /*handle*/) { return 0; }};
}

std::optional<FileFacts> facts_by_name(const fs::path& path) {
  return facts_of_open(open_shared(path, FILE_READ_ATTRIBUTES), path);
}

}  // namespace

Handle open_existing(const fs::path& path, Use use) {
  return open_shared(path, use == Use::write ? GENERIC_READ | GENERIC_WRITE : GENERIC_READ, OPEN_EXISTING,
                     kManyThreads);
}

File File::sized(const fs::path& path, std::string description, Index bytes, Access access) {
  Handle file = open_shared(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, kManyThreads, access);
  if (!file) throw RunError(text("cannot write {}: {}", description, last_error()));
  File opened(std::move(description), std::move(file));
  opened.resize(bytes);
  return opened;
}

File File::scratch(const fs::path& folder, Index bytes) {
  // A temporary file stays in the cache while there is room.
  constexpr DWORD kFlags = kManyThreads | FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY | FILE_ATTRIBUTE_HIDDEN;
  for (;;) {
    Handle file = open_shared(folder / random_name(".refocal-scratch-"), GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                              kFlags, Access::owner_only);
    if (!file && GetLastError() == ERROR_FILE_EXISTS) continue;
    if (!file) refuse_folder(folder);
    make_sparse(file);  // Gaps also come of writes past the end.
    File opened(text("a scratch file in {}", folder.string()), std::move(file));
    opened.resize(bytes);
    return opened;
  }
}

void File::close() {
  if (CloseHandle(file_.release()) == 0) throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void File::read(Index offset, std::span<const std::span<std::byte>> pieces) const {
  Transfer<std::byte>(file_, description_, offset).move(pieces);
}

void File::write(Index offset, std::span<const std::span<const std::byte>> pieces) const {
  Transfer<const std::byte>(file_, description_, offset).move(pieces);
}

Index File::size() const {
  LARGE_INTEGER bytes{};
  if (GetFileSizeEx(file_.get(), &bytes) == 0) throw RunError(text("cannot read {}: {}", description_, last_error()));
  return bytes.QuadPart;
}

void File::resize(Index bytes) const {
  constexpr Index kMinSparseBytes = 16 * kMiB;
  if (bytes - size() >= kMinSparseBytes) make_sparse(file_);
  FILE_END_OF_FILE_INFO end{.EndOfFile = {.QuadPart = bytes}};
  if (SetFileInformationByHandle(file_.get(), FileEndOfFileInfo, &end, sizeof end) == 0)
    throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void File::keep_writers_out() const { try_lock(file_.get(), 0); }

// Space that is set aside must be filled with zeros, unless the user has an administrator's privilege.
bool File::reserve(Index /*offset*/, Index /*bytes*/) const { return false; }

// Threads already write at once, and a full disk under a mapping would end the process.
bool File::admit_many_writers() { return false; }
bool File::try_mapped_write(Index /*offset*/, const std::byte* /*data*/, Index /*bytes*/) const { return false; }

void File::sync() const {
  if (!try_flush(file_)) throw RunError(text("cannot write {}: {}", description_, last_error()));
}

void allow_gaps(const fs::path& file) {
  if (const Handle opened = open_existing(file, Use::write)) make_sparse(opened);
}

std::optional<Lock> Lock::try_take(const fs::path& file) {
  const fs::path folder = file.parent_path();
  // The last holder may remove the file between any two of these calls. A name that is about to go denies access.
  for (int attempt = 1; attempt <= kLockAttempts; ++attempt, Sleep(1)) {
    const bool has_folder =
        CreateDirectoryW(long_name(folder).c_str(), nullptr) != 0 || GetLastError() == ERROR_ALREADY_EXISTS;
    Handle opened = has_folder ? open_shared(file, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, 0) : own(nullptr);
    if (!opened) {
      const bool may_pass = has_folder || GetLastError() == ERROR_ACCESS_DENIED;
      if (!may_pass || attempt == kLockAttempts) refuse_folder(folder.parent_path());
      continue;
    }
    if (!try_lock(opened.get(), LOCKFILE_EXCLUSIVE_LOCK)) return std::nullopt;
    const std::optional<FileFacts> locked = facts_of_open(opened, file);
    const std::optional<FileFacts> named = facts_by_name(file);
    if (locked && named && locked->number == named->number) return Lock(std::move(opened));
  }
  return std::nullopt;
}

bool try_lock_for_reading(int descriptor) { return try_lock(borrow(descriptor).get(), 0); }

bool is_mistaken_for(int descriptor, const fs::path& path) {
  const Handle file = borrow(descriptor);
  BY_HANDLE_FILE_INFORMATION identity{};
  if (GetFileInformationByHandle(file.get(), &identity) != 0 &&
      is_file_number(joined(identity.nFileIndexHigh, identity.nFileIndexLow)))
    return false;
  return comparable_name(final_name(file)) != comparable_name(final_name(open_shared(path, 0)));
}

FileFacts facts_of(const fs::path& path) {
  std::optional<FileFacts> facts = facts_by_name(path);
  if (!facts) throw InputError(text("cannot find {}: {}", path.string(), last_error()));
  return std::move(*facts);
}

std::optional<Index> free_space(const fs::path& folder) {
  ULARGE_INTEGER available{};
  ULARGE_INTEGER capacity{};
  const bool is_known = GetDiskFreeSpaceExW(long_name(folder / "").c_str(), &available, &capacity, nullptr) != 0;
  return is_known && capacity.QuadPart > 0 ? std::optional<Index>(available.QuadPart) : std::nullopt;
}

fs::path create_unique_file(const fs::path& folder, const std::string& prefix, Access access) {
  for (;;) {
    fs::path path = folder / random_name(prefix);
    if (open_shared(path, GENERIC_WRITE, CREATE_NEW, 0, access)) return path;
    if (GetLastError() != ERROR_FILE_EXISTS) refuse_folder(folder);
  }
}

std::string obstacle_to_writing(const fs::path& path) {
  const std::wstring name = path.filename().native();
  // With a colon, the data would go into a hidden stream of another file.
  if (name.find_first_of(LR"(<>:"|?*)") != name.npos) return R"(on Windows a name may have none of < > : " | ? *)";
  if (name.ends_with(L'.') || name.ends_with(L' ')) return "on Windows a name may not end in a dot or a space";
  const std::wstring full = long_name(path);
  if (full.starts_with(LR"(\\.\)")) return "on Windows that is the name of a device";
  const DWORD attributes = GetFileAttributesW(full.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return {};
  if ((attributes & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY)) == FILE_ATTRIBUTE_READONLY)
    return "it is read-only";
  const auto is_held = [&] { return !open_shared(path, DELETE) && GetLastError() == ERROR_SHARING_VIOLATION; };
  // A virus scanner soon lets go.
  constexpr DWORD kLongestPause = 256;
  for (DWORD pause = 1; is_held(); pause *= 2) {
    if (pause > kLongestPause) return "another program has it open; close it there";
    Sleep(pause);
  }
  return {};
}

void sync(const fs::path& path) {
  const Handle opened = open_shared(path, GENERIC_WRITE);
  if (opened && try_flush(opened)) return;
  const std::string cause = last_error();
  // A user may add files to a folder without the right to flush it. NTFS logs changes of names in their order anyway.
  if (std::error_code ignored; !is_directory(path, ignored))
    throw RunError(text("cannot sync {}: {}", path.string(), cause));
}

}  // namespace refocal::platform
