#pragma once

namespace refocal::mex {

/// MATLAB's libraries that the gateway must load without: one is undocumented, and one comes with a toolbox.
enum class HostLibrary : char { utilities, gpu };

/// Gives null if this MATLAB has no such function.
void* find_host_symbol(HostLibrary library, const char* name);

template <class Function>
Function* find_host_function(HostLibrary library, const char* name) {
  return reinterpret_cast<Function*>(find_host_symbol(library, name));
}

}  // namespace refocal::mex
