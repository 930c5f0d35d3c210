#include "engine/backends/cuda/functions.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>

#include "engine/backends/cuda/launch.hpp"
#include "engine/backends/cuda/stream.hpp"

namespace refocal::cuda {
namespace {

/// A library belongs to no context, so its kernels serve every GPU and outlast a reset. None is ever unloaded.
CUkernel find_kernel(const CompiledKernel& kernel) {
  static std::mutex mutex;
  static std::unordered_map<const void*, CUlibrary> libraries;
  static std::unordered_map<const CompiledKernel*, CUkernel> kernels;
  const std::lock_guard lock(mutex);
  if (const auto known = kernels.find(&kernel); known != kernels.end()) return known->second;
  if (!libraries.contains(kernel.fatbin)) {
    CUlibrary library = nullptr;
    REFOCAL_DRIVER(cuLibraryLoadData, &library, kernel.fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0);
    libraries.emplace(kernel.fatbin, library);
  }
  CUkernel handle = nullptr;
  REFOCAL_DRIVER(cuLibraryGetKernel, &handle, libraries.at(kernel.fatbin), kernel.name);
  return kernels[&kernel] = handle;
}

/// It asks for the most that the GPU has, so that no thread lowers what another is about to use.
void allow_all_shared_memory(CUfunction function, const GpuTraits& gpu) {
  const Index bytes = gpu.shared_bytes_per_block - attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  REFOCAL_DRIVER(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 static_cast<int>(bytes));
}

}  // namespace

CUfunction function_of(const CompiledKernel& kernel) {
  CUfunction function = nullptr;
  REFOCAL_DRIVER(cuKernelGetFunction, &function, find_kernel(kernel));
  return function;
}

int attribute_of(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  REFOCAL_DRIVER(cuFuncGetAttribute, &value, which, function);
  return value;
}

void launch_function(Stream& stream, CUfunction function, const FunctionGrid& grid, const void* argument) {
  constexpr Index kDefaultSharedBytes = 48 * kKiB;
  const auto [x, y, z] = grid.blocks;
  REFOCAL_CHECK(std::in_range<int>(x));
  if (grid.shared_bytes > kDefaultSharedBytes) allow_all_shared_memory(function, traits_of(stream));
  void* arguments = const_cast<void*>(argument);
  if (grid.cooperates) {
    REFOCAL_DRIVER(cuLaunchCooperativeKernel, function, x, y, z, grid.threads, 1, 1, grid.shared_bytes,
                   handle_of(stream), &arguments);
  } else {
    REFOCAL_DRIVER(cuLaunchKernel, function, x, y, z, grid.threads, 1, 1, grid.shared_bytes, handle_of(stream),
                   &arguments, nullptr);
  }
}

void launch_compiled(Stream& stream, const Grid& grid, const CompiledKernel& kernel, const void* argument) {
  launch_function(stream, function_of(kernel), {{grid.blocks, 1, 1}, grid.threads, grid.shared_bytes, grid.cooperates},
                  argument);
}

}  // namespace refocal::cuda
