#include "engine/backends/cuda/survey.hpp"

#include "engine/backends/cuda/driver.hpp"
#include "engine/backends/cuda/set_up_error.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

constexpr const char* kDriversPage = "https://www.nvidia.com/drivers";

/// An old driver lacks some of the functions of `Driver`, so this one is loaded alone.
int find_driver_version() {
  try {
    int version = 0;
    const auto get_version = load_driver().function<decltype(cuDriverGetVersion)>("cuDriverGetVersion");
    return get_version(&version) == CUDA_SUCCESS ? version : 0;
  } catch (const RunError&) {
    return 0;
  }
}

void check_driver_version() {
  const Versions found = versions();
  if (found.driver == 0) {
    throw SetUpError("no NVIDIA driver is installed",
                     text("If this machine has an NVIDIA GPU, install its driver from {}", kDriversPage));
  }
  if (found.driver_suffices()) return;
  constexpr int kFirstRelease = CUDA_VERSION < 13000 ? 528 : 580;
  throw SetUpError(
      text("the NVIDIA driver serves CUDA {}, but this Refocal needs CUDA {}", format_version(found.driver),
           found.toolkit / 1000),
      text("Update the driver to release {} or later, from {}. A card that is older than the GeForce GTX 10 "
           "series cannot be used with any driver.",
           kFirstRelease, kDriversPage));
}

}  // namespace

Versions versions() {
  static const Versions found{find_driver_version(), CUDA_VERSION};
  return found;
}

int count_gpus() {
  check_driver_version();
  int count = 0;
  const CUresult status = driver().cuInit(0);
  if (status == CUDA_SUCCESS) {
    REFOCAL_DRIVER(cuDeviceGetCount, &count);
  } else if (status != CUDA_ERROR_NO_DEVICE) {
    throw SetUpError(DriverError(status, "starting the NVIDIA driver").what(),
                     "Restart the machine if the driver was just updated, and otherwise install the driver again.");
  }
  if (count > 0) return count;
  throw SetUpError("the NVIDIA driver finds no GPU",
                   "See whether nvidia-smi lists one, and whether CUDA_VISIBLE_DEVICES hides it.");
}

Gpu describe_gpu(int ordinal) {
  const auto attribute = [&](CUdevice_attribute which) { return attribute_of_gpu(ordinal, which); };
  std::array<char, 256> name{};
  std::size_t memory = 0;
  REFOCAL_DRIVER(cuDeviceGetName, name.data(), name.size() - 1, ordinal);
  REFOCAL_DRIVER(cuDeviceTotalMem, &memory, ordinal);
  return {.ordinal = ordinal,
          .name = name.data(),
          .capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .memory = static_cast<Index>(memory),
          .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .block_size = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                         attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
          .grid_size = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                        attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          .shared_memory_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)};
}

}  // namespace refocal::cuda
