#include "engine/backends/cuda/libraries.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "engine/backends/cuda/set_up_error.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/process.hpp"

namespace refocal::cuda {
namespace {

namespace fs = std::filesystem;

/// A library as one major version of CUDA has it.
struct Release {
  int cuda;
  const char* file;
  /// Where its wheel puts it, in Python's folder of packages.
  const char* wheel_folder;
  /// How the name of a further library begins, which it opens by that bare name and so might not find.
  const char* companion = nullptr;
};

using Releases = std::array<Release, 2>;

#ifdef _WIN32
constexpr const char* kDriverFile = "nvcuda.dll";
constexpr Releases kCufftReleases{
    {{13, "cufft64_12.dll", "nvidia/cu13/bin/x86_64"}, {12, "cufft64_11.dll", "nvidia/cufft/bin"}}};
constexpr Releases kNvrtcReleases{{{13, "nvrtc64_130_0.dll", "nvidia/cu13/bin/x86_64", "nvrtc-builtins64_13"},
                                   {12, "nvrtc64_120_0.dll", "nvidia/cuda_nvrtc/bin", "nvrtc-builtins64_12"}}};
#else
constexpr const char* kDriverFile = "libcuda.so.1";
constexpr Releases kCufftReleases{
    {{13, "libcufft.so.12", "nvidia/cu13/lib"}, {12, "libcufft.so.11", "nvidia/cufft/lib"}}};
constexpr Releases kNvrtcReleases{{{13, "libnvrtc.so.13", "nvidia/cu13/lib", "libnvrtc-builtins.so.13."},
                                   {12, "libnvrtc.so.12", "nvidia/cuda_nvrtc/lib", "libnvrtc-builtins.so.12."}}};
#endif

/// The compute capabilities of the machine's GPUs. NVRTC also serves a machine that has none.
std::vector<int> capabilities_present() {
  std::vector<int> capabilities;
  try {
    for (int ordinal = 0, count = count_gpus(); ordinal < count; ++ordinal)
      capabilities.push_back(describe_gpu(ordinal).capability);
  } catch (const RunError&) {
    return {};
  }
  return capabilities;
}

/// Those that can work on this machine, with the best first. That is the newer, unless it has dropped one of the GPUs.
std::vector<Release> suitable_releases(const Releases& releases) {
  const auto& [newer, older] = releases;
  const std::vector<int> capabilities = capabilities_present();
  if (capabilities.empty()) return {newer, older};
  const auto [oldest, newest] = std::ranges::minmax(capabilities);
  if (versions().driver / 1000 < newer.cuda || newest < kOldestForCuda13) return {older};
  if (oldest < kOldestForCuda13) return {older, newer};
  return {newer, older};
}

/// Python's folder of packages, if Refocal is installed there from a wheel, and otherwise an empty path.
fs::path packages_folder(const fs::path& own_folder) {
  const fs::path package = own_folder.parent_path();
  return own_folder.filename() == "native" && package.filename() == "refocal" ? package.parent_path() : fs::path();
}

/// An empty folder stands for the system's path.
struct Candidate {
  fs::path folder;
  Release release;
};

bool lies_in_folder(const Candidate& candidate) {
  std::error_code failure;
  return !candidate.folder.empty() && fs::exists(candidate.folder / candidate.release.file, failure);
}

/// A host such as MATLAB puts its own copies on the system's path, so ours come before it.
std::vector<Candidate> candidates_for(const std::vector<Release>& releases, const fs::path& own_folder) {
  const fs::path packages = packages_folder(own_folder);
  const fs::path toolkit = REFOCAL_CUDA_LIBRARY_FOLDER;
  std::vector<Candidate> candidates;
  for (const Release& release : releases) candidates.push_back({own_folder, release});
  for (const Release& release : releases) {
    if (own_folder.filename() == "bin") candidates.push_back({own_folder.parent_path() / "lib", release});
  }
  for (const Release& release : releases) {
    if (!packages.empty()) candidates.push_back({(packages / release.wheel_folder).make_preferred(), release});
  }
  for (const Release& release : releases) candidates.push_back({{}, release});
  for (const Release& release : releases) {
    if (!toolkit.empty()) candidates.push_back({toolkit, release});
  }
  return candidates;
}

void load_companion(const fs::path& folder, const char* name_start) {
  std::error_code failure;
  for (fs::directory_iterator at(folder, failure); at != fs::directory_iterator(); at.increment(failure)) {
    if (at->path().filename().native().starts_with(fs::path(name_start).native())) {
      [[maybe_unused]] const platform::Library companion(at->path());
    }
  }
}

std::string remedy_for_missing(const std::vector<Release>& releases, const fs::path& own_folder) {
  if (!packages_folder(own_folder).empty())
    return "In the Python that has Refocal, run: python -m pip install --force-reinstall nvidia-cufft-cu12 "
           "nvidia-cuda-nvrtc-cu12";
  // Only a build from source relies on a toolkit.
  if (std::string_view(REFOCAL_CUDA_LIBRARY_FOLDER).empty())
    return "Install or unpack Refocal again, and keep its files together. A virus scanner may have removed one.";
  std::vector<std::string> majors;
  for (const Release& release : releases) majors.push_back(std::to_string(release.cuda));
  const Release& best = releases.front();
  return text("Install the CUDA toolkit {}, or put its {}{} into {}", join(majors, " or "), best.file,
              best.companion != nullptr ? text(" and {}*", best.companion) : "", own_folder.string());
}

FoundLibrary find_library(const char* name, const Releases& all) {
  const std::vector<Release> releases = suitable_releases(all);
  const fs::path own_folder = platform::own_binary().parent_path();
  std::string cause = text("{} is not installed", name);
  for (const auto& [folder, release] : candidates_for(releases, own_folder)) {
    const fs::path file = folder / release.file;
    if (!folder.empty() && !lies_in_folder({folder, release})) continue;
    try {
      if (!folder.empty() && release.companion != nullptr) load_companion(folder, release.companion);
      return {platform::Library(file), file};
    } catch (const RunError& error) {
      if (!folder.empty()) cause = text("{} does not load ({})", name, error.what());
    }
  }
  throw SetUpError(cause, remedy_for_missing(releases, own_folder));
}

}  // namespace

platform::Library load_driver() { return platform::Library(kDriverFile); }

const FoundLibrary& cufft_library() {
  static const FoundLibrary found = find_library("cuFFT", kCufftReleases);
  return found;
}

void check_cufft_is_installed() {
  const auto candidates = candidates_for(suitable_releases(kCufftReleases), platform::own_binary().parent_path());
  if (std::ranges::none_of(candidates, lies_in_folder)) cufft_library();
}

const FoundLibrary& nvrtc_library() {
  static const FoundLibrary found = find_library("NVRTC", kNvrtcReleases);
  return found;
}

std::vector<fs::path> header_folders() {
  // NVIDIA's installer sets it on Windows.
  const char* const toolkit = std::getenv("CUDA_PATH");
  const fs::path users = fs::path(toolkit != nullptr ? toolkit : "/usr/local/cuda") / "include";
  std::vector<fs::path> folders;
  for (const fs::path& folder : {fs::path(REFOCAL_CUDA_INCLUDE_FOLDER), users}) {
    if (!folder.empty()) folders.insert(folders.end(), {folder, folder / "cccl"});
  }
  return folders;
}

}  // namespace refocal::cuda
