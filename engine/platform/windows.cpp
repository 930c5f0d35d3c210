// Memory, libraries and the machine's state.

#include <windows.h>
// These need the first.
#include <psapi.h>
#include <winternl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/process.hpp"
#include "engine/platform/process_limits.hpp"
#include "engine/platform/system_name.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

/// It is pinned as it is loaded, because TBB's threads would outlive an unload, and crash if the code went.
const HMODULE own_module = [] {
  HMODULE found = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&own_binary), &found);
  return found;
}();

/// The current folder is never searched, since it holds data from anywhere.
HMODULE try_load(const fs::path& file) {
  const DWORD beside = file.has_parent_path() ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0;
  const std::wstring name = file.has_parent_path() ? long_name(file) : file.native();
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);  // A damaged file would else open a dialog.
  const HMODULE library = LoadLibraryExW(name.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside);
  const DWORD error = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  SetLastError(error);
  return library;
}

}  // namespace

Buffer allocate_pages(Index bytes) {
  if (bytes == 0) return {};
  void* const start = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr)
    throw RunError(text("cannot allocate {} of host memory: {}", format_bytes(bytes), last_error()));
  return {static_cast<std::byte*>(start), bytes, [](std::byte* memory) { VirtualFree(memory, 0, MEM_RELEASE); }};
}

// Large pages need a privilege that users lack.
void prefer_huge_pages(void* /*memory*/, Index /*bytes*/) {}

Index available_memory(const fs::path& /*root*/) {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  REFOCAL_CHECK(GlobalMemoryStatusEx(&memory) != 0);
  // Windows gives out no more than its memory and its page file could hold, touched or not.
  const auto left = static_cast<Index>(std::min(memory.ullAvailPhys, memory.ullAvailPageFile));
  return std::clamp<Index>(address_space_left().value_or(left), 0, left);
}

std::optional<Index> address_space_left(Index /*threads*/) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  if (QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr) == 0)
    return std::nullopt;
  const DWORD kinds = job.BasicLimitInformation.LimitFlags;
  std::vector<std::size_t> limits;
  if ((kinds & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0) limits.push_back(job.ProcessMemoryLimit);
  if ((kinds & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) limits.push_back(job.JobMemoryLimit);
  if (limits.empty()) return std::nullopt;
  PROCESS_MEMORY_COUNTERS used{};
  REFOCAL_CHECK(GetProcessMemoryInfo(GetCurrentProcess(), &used, sizeof used) != 0);
  return static_cast<Index>(std::ranges::min(limits)) - static_cast<Index>(used.PagefileUsage);
}

// Handles have no limit to speak of, but the streams through which some formats are read do.
std::optional<Index> open_file_limit() { return _getmaxstdio(); }

// All threads share one heap, and nothing limits their number.
void share_malloc_arenas() {}
int count_startable_threads(int count) { return count; }

CoreSet affinity_mask() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) == 0)
    throw RunError(text("cannot tell which cores may be used: {}", last_error()));
  return {allowed};
}

fs::path cache_folder() { return variable(L"LOCALAPPDATA"); }

std::string boot_id() {
  /// SYSTEM_TIMEOFDAY_INFORMATION, whose members the headers do not name.
  struct {
    std::int64_t boot, now, zone_bias, zone;
    /// How far `boot` has moved when the clock was set.
    std::int64_t boot_bias;
    std::int64_t asleep;
  } times{};
  if (NtQuerySystemInformation(SystemTimeOfDayInformation, &times, sizeof times, nullptr) < 0)
    throw RunError("cannot tell when this machine started");
  return text("{}-{:x}", fs::path(variable(L"COMPUTERNAME")).string(), times.boot - times.boot_bias);
}

std::string system_name() {
  const HMODULE kernel = GetModuleHandleW(L"ntdll.dll");
  // GetVersionEx would give the newest version that the host program's manifest names.
  void* const symbol = reinterpret_cast<void*>(GetProcAddress(kernel, "RtlGetVersion"));
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof(OSVERSIONINFOW)};
  if (symbol == nullptr || reinterpret_cast<LONG(WINAPI*)(OSVERSIONINFOW*)>(symbol)(&version) != 0) return "Windows";
  return text("Windows {}.{}, build {}, code page {}{}", version.dwMajorVersion, version.dwMinorVersion,
              version.dwBuildNumber, GetACP(), GetProcAddress(kernel, "wine_get_version") != nullptr ? ", wine" : "");
}

fs::path own_binary() {
  REFOCAL_CHECK(own_module != nullptr);
  return real_path(filled_text([](wchar_t* name, DWORD size) { return GetModuleFileNameW(own_module, name, size); }));
}

Library::Library(const fs::path& file) : handle_(try_load(file)) {
  if (handle_ != nullptr) return;
  const std::string cause = last_error();
  for (const fs::path& folder : file.has_parent_path() ? std::vector<fs::path>() : folders_on_path()) {
    handle_ = try_load(folder / file);
    if (handle_ != nullptr) return;
  }
  throw RunError(text("{}: {}", file.string(), cause));
}

void* Library::symbol(const char* name) const {
  void* const address = reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
  if (address == nullptr) throw RunError(text("a library lacks the function {}", name));
  return address;
}

void set_variable(const char* name, const char* value) {
  REFOCAL_CHECK(_wputenv_s(fs::path(name).c_str(), fs::path(value).c_str()) == 0);
}

}  // namespace refocal::platform
