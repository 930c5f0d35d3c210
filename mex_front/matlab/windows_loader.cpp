// gateway.mexw64. A DLL cannot say in which folder its libraries lie, so the gateway itself is a DLL beside
// refocal.dll, and this loads it from there.

#include <mex.h>
#include <windows.h>

#include <filesystem>
#include <string>

namespace {

namespace fs = std::filesystem;

using Gateway = decltype(&mexFunction);

fs::path own_file() {
  constexpr DWORD kLongestPath = 32768;
  std::wstring name(kLongestPath, L'\0');
  HMODULE module = nullptr;
  if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                         reinterpret_cast<LPCWSTR>(&own_file), &module) == 0) {
    return {};
  }
  name.resize(GetModuleFileNameW(module, name.data(), kLongestPath));
  return name;
}

/// Gives null and the system's error if it cannot.
Gateway load_gateway(DWORD& error) {
  const fs::path package = own_file().parent_path() / ".." / "..";
  error = ERROR_FILE_NOT_FOUND;
  // In a toolbox, in the build folder, and where it is installed.
  for (const char* const folder : {"lib", "../bin", "../../../bin"}) {
    const fs::path file = (package / folder / "refocal_gateway.dll").lexically_normal();
    if (std::error_code ignored; !fs::exists(file, ignored)) continue;
    const HMODULE library = LoadLibraryExW(file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
    void* const function =
        library != nullptr ? reinterpret_cast<void*>(GetProcAddress(library, "mexFunction")) : nullptr;
    error = GetLastError();
    return reinterpret_cast<Gateway>(function);
  }
  return nullptr;
}

}  // namespace

void mexFunction(int wanted, mxArray* outputs[], int given, const mxArray* inputs[]) {
  static Gateway gateway = nullptr;
  DWORD error = 0;
  if (gateway == nullptr) gateway = load_gateway(error);
  if (gateway != nullptr) return gateway(wanted, outputs, given, inputs);
  mexErrMsgIdAndTxt("refocal:setup",
                    "Cannot load refocal_gateway.dll (Windows error %d). Install or unpack Refocal again, and keep its "
                    "folders together.",
                    static_cast<int>(error));
}
