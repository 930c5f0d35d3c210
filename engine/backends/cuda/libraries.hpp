#pragma once

// Finds NVIDIA's libraries. None is linked, so that one binary serves machines with and without them. This is the only
// part of the back end that differs between Linux and Windows.

#include <filesystem>
#include <vector>

#include "engine/platform/platform.hpp"

namespace refocal::cuda {

/// Throws RunError if there is no driver.
platform::Library load_driver();

struct FoundLibrary {
  platform::Library library;
  /// It is a bare name if the system found it.
  std::filesystem::path file;
};

/// These load the library of CUDA 12 or 13 on their first call. They look beside Refocal, then in NVIDIA's wheels, then
/// on the system's path, and last in the toolkit that built Refocal. They throw SetUpError.
const FoundLibrary& cufft_library();
const FoundLibrary& nvrtc_library();

/// Throws SetUpError if cuFFT is not installed. It is loaded only if nothing but the system's path could have it.
void check_cufft_is_installed();

/// Where a user's kernel may find CUDA's headers: in the toolkit that built Refocal, and in the user's own.
std::vector<std::filesystem::path> header_folders();

}  // namespace refocal::cuda
