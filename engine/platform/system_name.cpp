#include "engine/platform/system_name.hpp"

#include "engine/core/text.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#endif

namespace refocal::platform {

#ifdef _WIN32

std::string system_name() {
  const HMODULE kernel = GetModuleHandleW(L"ntdll.dll");
  // GetVersionEx would give the newest version that the host program's manifest names.
  void* const symbol = reinterpret_cast<void*>(GetProcAddress(kernel, "RtlGetVersion"));
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof(OSVERSIONINFOW)};
  if (symbol == nullptr || reinterpret_cast<LONG(WINAPI*)(OSVERSIONINFOW*)>(symbol)(&version) != 0) return "Windows";
  return text("Windows {}.{}, build {}, code page {}{}", version.dwMajorVersion, version.dwMinorVersion,
              version.dwBuildNumber, GetACP(), GetProcAddress(kernel, "wine_get_version") != nullptr ? ", wine" : "");
}

#else

std::string system_name() {
  utsname names{};
  if (uname(&names) != 0) return "unknown";
  std::string name = text("{} {} on {}", +names.sysname, +names.release, +names.machine);
#ifdef _CS_GNU_LIBC_VERSION
  std::array<char, 32> library{};
  if (confstr(_CS_GNU_LIBC_VERSION, library.data(), library.size()) != 0) name += text(", {}", library.data());
#endif
  return name;
}

#endif

}  // namespace refocal::platform
