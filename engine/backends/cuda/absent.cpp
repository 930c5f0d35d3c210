// Takes the place of this folder's other files in a build without nvcc.

#include "engine/backends/cuda/caller.hpp"
#include "engine/backends/cuda/libraries.hpp"
#include "engine/backends/cuda/loaded_kernel.hpp"
#include "engine/backends/cuda/marker.hpp"
#include "engine/backends/cuda/open.hpp"
#include "engine/backends/cuda/probe.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/error.hpp"

namespace refocal::cuda {
namespace {

[[noreturn]] void refuse() { throw RunError("this Refocal was built without CUDA"); }

}  // namespace

std::unique_ptr<Device> open_device(int /*ordinal*/, Executor& /*executor*/) { refuse(); }
void check_build_runs_on(int /*ordinal*/) { refuse(); }

void Marker::push(const char* /*name*/) {}
void Marker::pop() {}

Versions versions() { return {}; }
int count_gpus() { refuse(); }
Gpu describe_gpu(int /*ordinal*/) { refuse(); }

const FoundLibrary& cufft_library() { refuse(); }
const FoundLibrary& nvrtc_library() { refuse(); }
void check_cufft_is_installed() { refuse(); }

std::shared_ptr<void> keep_current_context() { return {}; }
int gpu_holding(const void* /*memory*/) {
  throw InputError("an array is on a GPU, but this Refocal was built without CUDA");
}
void wait_for_caller() { refuse(); }
void wait_for_caller(int /*gpu*/) { refuse(); }
void wait_for_callers_stream(void* /*stream*/) { refuse(); }
void copy_to_host(const void* /*from*/, void* /*to*/, Index /*bytes*/) { refuse(); }

std::shared_ptr<const KernelImage> compile(const KernelSource& /*source*/, int /*compute_capability*/) { refuse(); }
std::shared_ptr<const KernelImage> compile_generated(const std::string& /*source*/, int /*compute_capability*/) {
  refuse();
}
bool can_compile(int /*compute_capability*/) { return false; }
std::shared_ptr<const LoadedKernel> load(const std::shared_ptr<const KernelImage>& /*image*/) { refuse(); }

}  // namespace refocal::cuda
