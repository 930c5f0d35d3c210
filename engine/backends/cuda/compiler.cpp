#include "engine/backends/cuda/compiler.hpp"

#include <nvrtc.h>

#include <mutex>

#include "engine/backends/cuda/api.hpp"
#include "engine/backends/cuda/driver.hpp"
#include "engine/core/error.hpp"
#include "engine/core/recent_cache.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

struct Nvrtc {
  platform::Library library{"nvrtc", CUDA_VERSION / 1000, REFOCAL_CUDA_LIBRARY_FOLDER};
  REFOCAL_LOAD(nvrtcAddNameExpression);
  REFOCAL_LOAD(nvrtcCompileProgram);
  REFOCAL_LOAD(nvrtcCreateProgram);
  REFOCAL_LOAD(nvrtcDestroyProgram);
  REFOCAL_LOAD(nvrtcGetCUBIN);
  REFOCAL_LOAD(nvrtcGetCUBINSize);
  REFOCAL_LOAD(nvrtcGetErrorString);
  REFOCAL_LOAD(nvrtcGetLoweredName);
  REFOCAL_LOAD(nvrtcGetNumSupportedArchs);
  REFOCAL_LOAD(nvrtcGetPTX);
  REFOCAL_LOAD(nvrtcGetPTXSize);
  REFOCAL_LOAD(nvrtcGetProgramLog);
  REFOCAL_LOAD(nvrtcGetProgramLogSize);
  REFOCAL_LOAD(nvrtcGetSupportedArchs);
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

void check_nvrtc(nvrtcResult status, const char* call) {
  if (status != NVRTC_SUCCESS) throw RunError(text("{} failed with {}", call, nvrtc().nvrtcGetErrorString(status)));
}

#define REFOCAL_NVRTC(function, ...) check_nvrtc(nvrtc().function(__VA_ARGS__), #function)

class Program final : public Interface {
 public:
  explicit Program(const KernelSource& source) {
    const char* const header = source.prelude.c_str();
    const char* const header_name = "refocal.cuh";
    REFOCAL_NVRTC(nvrtcCreateProgram, &handle_, source.text.c_str(), source.name.c_str(), 1, &header, &header_name);
  }

  ~Program() override { nvrtc().nvrtcDestroyProgram(&handle_); }

  [[nodiscard]] nvrtcProgram get() const { return handle_; }

  [[nodiscard]] std::string fetch(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get_content) const {
    std::size_t size = 0;
    check_nvrtc(get_size(handle_, &size), "sizing NVRTC's output");
    std::string content(size, '\0');
    check_nvrtc(get_content(handle_, content.data()), "reading NVRTC's output");
    return content;
  }

 private:
  nvrtcProgram handle_ = nullptr;
};

/// The newest architecture that NVRTC knows and the GPU runs.
int nearest_architecture(int capability) {
  int count = 0;
  REFOCAL_NVRTC(nvrtcGetNumSupportedArchs, &count);
  std::vector<int> known(count);
  REFOCAL_NVRTC(nvrtcGetSupportedArchs, known.data());
  std::erase_if(known, [&](int architecture) { return architecture > capability; });
  if (known.empty()) throw RunError("this GPU is too old for this NVRTC; build Refocal with CUDA 12");
  return std::ranges::max(known);
}

KernelImage compile_now(const KernelSource& source, int capability) {
  const int architecture = nearest_architecture(capability);
  const std::string target =
      text("--gpu-architecture={}_{}", architecture == capability ? "sm" : "compute", architecture);
  // Without headers from the user's folders, the result depends on the source alone, and so may be remembered.
  const std::array options{target.c_str(),
                           "--std=c++20",
                           "--pre-include=refocal.cuh",
                           "--no-source-include",
                           "--include-path=" REFOCAL_CUDA_INCLUDE_FOLDER,
                           "--include-path=" REFOCAL_CUDA_INCLUDE_FOLDER "/cccl"};
  const Program program(source);
  REFOCAL_NVRTC(nvrtcAddNameExpression, program.get(), source.entry.c_str());
  if (nvrtc().nvrtcCompileProgram(program.get(), options.size(), options.data()) != NVRTC_SUCCESS) {
    std::string log = program.fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
    log.erase(log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
    throw CompilerError(text("{} does not compile:\n{}", printable(source.name), log));
  }
  const char* symbol = nullptr;
  REFOCAL_NVRTC(nvrtcGetLoweredName, program.get(), source.entry.c_str(), &symbol);
  if (architecture != capability) return {program.fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX), symbol};
  return {program.fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN), symbol};
}

class Module final : public Interface {
 public:
  explicit Module(const std::string& code) { REFOCAL_DRIVER(cuModuleLoadData, &handle_, code.data()); }
  ~Module() override {
    context_.release([&] { driver().cuModuleUnload(handle_); });
  }

  [[nodiscard]] CUmodule get() const { return handle_; }

 private:
  Context context_;
  CUmodule handle_ = nullptr;
};

class ModuleKernel final : public LoadedKernel {
 public:
  explicit ModuleKernel(const KernelImage& image) : module_(image.code) {
    constexpr int kMaxThreads = 256;
    REFOCAL_DRIVER(cuModuleGetFunction, &function_, module_.get(), image.symbol.c_str());
    REFOCAL_DRIVER(cuFuncGetAttribute, &threads_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function_);
    threads_ = std::min(threads_, kMaxThreads);
  }

  void launch(Stream& stream, Index items, void* argument) const override {
    REFOCAL_DRIVER(cuLaunchKernel, function_, grid_for(ceil_div(items, threads_)), 1, 1, threads_, 1, 1, 0,
                   handle_of(stream), &argument, nullptr);
  }

 private:
  Module module_;
  CUfunction function_ = nullptr;
  int threads_ = 0;
};

}  // namespace

std::shared_ptr<const KernelImage> compile(const KernelSource& source, int compute_capability) {
  static std::mutex mutex;
  static RecentCache<std::pair<KernelSource, int>, std::shared_ptr<const KernelImage>> recent(8);
  const std::lock_guard lock(mutex);
  return recent.find_or_make({source, compute_capability}, [&] {
    return std::make_shared<const KernelImage>(compile_now(source, compute_capability));
  });
}

std::unique_ptr<LoadedKernel> load(const KernelImage& image) { return std::make_unique<ModuleKernel>(image); }

}  // namespace refocal::cuda
