#include <windows.h>
// This needs the first.
#include <winternl.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/folders.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

/// Hands a file's data to the disk, but does not wait for the disk to empty its own cache.
bool try_hand_to_disk(const Handle& file) {
  using Flush = NTSTATUS NTAPI(HANDLE, ULONG, void*, ULONG, IO_STATUS_BLOCK*);
  static void* const flush =
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "NtFlushBuffersFileEx"));
  IO_STATUS_BLOCK status{};
  return flush != nullptr && reinterpret_cast<Flush*>(flush)(file.get(), FLUSH_FLAGS_NO_SYNC, nullptr, 0, &status) >= 0;
}

}  // namespace

// Only an administrator may flush a whole volume. So each file is handed to the disk, which is waited for once.
void sync_tree(const fs::path& folder) {
  const auto refuse = [&] {
    const std::string cause = last_error();
    throw RunError(text("cannot sync {}: {}", folder.string(), cause));
  };
  Handle last = own(nullptr);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_directory()) continue;
    last = open_shared(entry, GENERIC_WRITE);
    if (!last || !(try_hand_to_disk(last) || try_flush(last))) refuse();
  }
  if (last && !try_flush(last)) refuse();
  sync(folder);
}

bool try_exchange(const fs::path& /*first*/, const fs::path& /*second*/) { return false; }

}  // namespace refocal::platform
