#include "engine/backends/cuda/probe.hpp"

#include "engine/backends/cuda/context.hpp"
#include "engine/backends/cuda/functions.hpp"
#include "engine/backends/cuda/launch.hpp"
#include "engine/backends/cuda/set_up_error.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

constexpr int kOldestCapability = 61;

std::string remedy_for_card(int capability) {
  if (capability < kOldestCapability) {
    return text("Use the CPU, or a card of compute capability {} or later, such as a GeForce GTX 1050.",
                format_capability(kOldestCapability));
  }
  return text("Take a ready-made package of Refocal, or build it on this machine with CUDA {}.",
              capability < kOldestForCuda13 ? "12" : "12 or later");
}

}  // namespace

int compiled_capability() { return attribute_of(function_of(compiled<ProbeKernel>()), CU_FUNC_ATTRIBUTE_PTX_VERSION); }

void check_build_runs_on(int ordinal) {
  make_current(ordinal);
  try {
    function_of(compiled<ProbeKernel>());
  } catch (const DriverError& error) {
    const Gpu gpu = describe_gpu(ordinal);
    if (error.status() == CUDA_ERROR_NO_BINARY_FOR_GPU) {
      throw SetUpError(text("this build has no code for the {}, whose compute capability is {}", gpu.name,
                            format_capability(gpu.capability)),
                       remedy_for_card(gpu.capability));
    }
    // Code for an older card is compiled again by the driver, which must then be as new as the toolkit.
    if (error.status() != CUDA_ERROR_UNSUPPORTED_PTX_VERSION) throw;
    throw SetUpError(text("the NVIDIA driver is too old to compile this build's code for the {}", gpu.name),
                     text("Update the driver to one that serves CUDA {}.", format_version(versions().toolkit)));
  }
}

}  // namespace refocal::cuda
