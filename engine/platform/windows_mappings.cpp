// Asks which of this process's memory is a view of a file. Windows tells the file, but not the place in it.

#include <windows.h>
// These need the first.
#include <psapi.h>
#include <winternl.h>

#include <algorithm>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/platform/mappings.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

struct View {
  void* start;
  /// Whether writing it changes the file.
  bool is_shared_and_writable;
  /// As the kernel names it.
  std::wstring file;
};

/// The views of files that lie between two addresses.
std::vector<View> list_views(const void* begin, const void* end) {
  std::vector<View> views;
  MEMORY_BASIC_INFORMATION region{};
  for (const void* at = begin; at < end && VirtualQuery(at, &region, sizeof region) != 0;
       at = static_cast<const std::byte*>(region.BaseAddress) + region.RegionSize) {
    if (region.Type != MEM_MAPPED || region.State != MEM_COMMIT) continue;
    std::wstring file = filled_text([&](wchar_t* name, DWORD size) {
      return GetMappedFileNameW(GetCurrentProcess(), region.BaseAddress, name, size);
    });
    const bool is_writable = (region.AllocationProtect & (PAGE_READWRITE | PAGE_EXECUTE_READWRITE)) != 0;
    if (!file.empty()) views.push_back({region.AllocationBase, is_writable, std::move(file)});
  }
  return views;
}

std::vector<View> views_under(std::span<const std::byte> memory) {
  return list_views(memory.data(), memory.data() + memory.size());
}

fs::path usual_name(const std::wstring& kernels_name) {
  UNICODE_STRING name{};
  RtlInitUnicodeString(&name, kernels_name.c_str());
  OBJECT_ATTRIBUTES object{.Length = sizeof object, .ObjectName = &name};
  IO_STATUS_BLOCK status{};
  HANDLE file = nullptr;
  constexpr ULONG kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return NtOpenFile(&file, FILE_READ_ATTRIBUTES, &object, &status, kShareAll, 0) >= 0 ? final_name(own(file))
                                                                                      : fs::path();
}

std::set<std::uint64_t> files_changed_by(const std::vector<View>& views) {
  std::set<std::uint64_t> numbers;
  for (const View& view : views) {
    try {
      if (view.is_shared_and_writable) numbers.insert(facts_of(usual_name(view.file)).number);
    } catch (const InputError&) {
      continue;  // A file that has lost its name is no one's input.
    }
  }
  return numbers;
}

}  // namespace

bool writes_through_to(std::span<const std::byte> written, std::span<const std::byte> read) {
  // Within one view the addresses tell. Two views of one file may show the same bytes.
  return std::ranges::any_of(views_under(written), [&](const View& target) {
    return target.is_shared_and_writable && std::ranges::any_of(views_under(read), [&](const View& source) {
             return source.start != target.start && source.file == target.file;
           });
  });
}

std::set<std::uint64_t> files_written_through(std::span<const std::byte> written) {
  return files_changed_by(views_under(written));
}

std::set<std::uint64_t> files_mapped_for_writing() {
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return files_changed_by(list_views(system.lpMinimumApplicationAddress, system.lpMaximumApplicationAddress));
}

}  // namespace refocal::platform
