#include "host_function.hpp"

#include <initializer_list>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace refocal::mex {
namespace {

// A library stays loaded, since its functions are kept. The GPU's are in gpumexbinder since R2024a, and in gpu before.
#ifdef _WIN32
constexpr auto kUtilityLibraries = {L"libut.dll"};
constexpr auto kGpuLibraries = {L"gpumexbinder.dll", L"libmwgpumexbinder.dll", L"gpu.dll", L"libmwgpu.dll"};

void* symbol_in(const wchar_t* file, const char* name) {
  // These folders include MATLAB's own, and not the current one.
  const HMODULE library = LoadLibraryExW(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  return library != nullptr ? reinterpret_cast<void*>(GetProcAddress(library, name)) : nullptr;
}
#else
constexpr auto kUtilityLibraries = {"libut.so"};
constexpr auto kGpuLibraries = {"libmwgpumexbinder.so", "libmwgpu.so"};

void* symbol_in(const char* file, const char* name) {
  void* const library = dlopen(file, RTLD_LAZY);
  return library != nullptr ? dlsym(library, name) : nullptr;
}
#endif

}  // namespace

void* find_host_symbol(HostLibrary library, const char* name) {
  for (const auto* const file : library == HostLibrary::gpu ? kGpuLibraries : kUtilityLibraries) {
    if (void* const symbol = symbol_in(file, name)) return symbol;
  }
  return nullptr;
}

}  // namespace refocal::mex
