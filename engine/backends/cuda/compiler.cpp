#include "engine/backends/cuda/compiler.hpp"

#include <nvrtc.h>

#include <mutex>

#include "engine/backends/cuda/kernel_cache.hpp"
#include "engine/backends/cuda/libraries.hpp"
#include "engine/core/error.hpp"
#include "engine/core/interface.hpp"
#include "engine/core/recent_cache.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::cuda {
namespace {

struct Nvrtc {
  platform::Library library = nvrtc_library().library;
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
  REFOCAL_LOAD(nvrtcVersion);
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
  if (known.empty()) throw RunError("this GPU is too old for this NVRTC, and needs that of CUDA 12");
  return std::ranges::max(known);
}

/// It reads no header from the user's folders, so the result depends on the source alone and callers may cache it.
KernelImage compile_now(const KernelSource& source, int capability, std::vector<const char*> options) {
  const int architecture = nearest_architecture(capability);
  const std::string target =
      text("--gpu-architecture={}_{}", architecture == capability ? "sm" : "compute", architecture);
  options.insert(options.end(), {target.c_str(), "--std=c++20", "--no-source-include"});
  const Program program(source);
  REFOCAL_NVRTC(nvrtcAddNameExpression, program.get(), source.entry.c_str());
  if (nvrtc().nvrtcCompileProgram(program.get(), static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS) {
    std::string log = program.fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
    log.erase(log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
    throw CompilerError(text("{} does not compile:\n{}", printable(source.name), log));
  }
  const char* symbol = nullptr;
  REFOCAL_NVRTC(nvrtcGetLoweredName, program.get(), source.entry.c_str(), &symbol);
  if (architecture != capability) return {program.fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX), symbol};
  return {program.fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN), symbol};
}

constexpr const char* kGeneratedEntry = "fused";

KernelImage compile_generated_now(const std::string& source, int capability) {
  return compile_now(
      {.name = "a generated kernel", .text = source, .entry = std::string("refocal::fusion::") + kGeneratedEntry},
      capability, {"--device-as-default-execution-space"});
}

KernelImage find_on_disk_or_compile(const std::string& source, int capability) {
  int major = 0;
  int minor = 0;
  REFOCAL_NVRTC(nvrtcVersion, &major, &minor);
  const std::string key =
      text("Refocal {}, NVRTC {}.{}, GPU {}\n{}", REFOCAL_VERSION, major, minor, capability, source);
  const KernelCache cache(platform::cache_folder() / "refocal");
  if (std::optional<std::string> code = cache.find(key)) return {std::move(*code), kGeneratedEntry};
  KernelImage image = compile_generated_now(source, capability);
  cache.store(key, image.code);
  return image;
}

}  // namespace

std::shared_ptr<const KernelImage> compile(const KernelSource& source, int compute_capability) {
  static std::mutex mutex;
  static RecentCache<std::pair<KernelSource, int>, std::shared_ptr<const KernelImage>> recent(8);
  const std::lock_guard lock(mutex);
  return recent.find_or_make({source, compute_capability}, [&] {
    std::vector<std::string> paths;
    for (const auto& folder : header_folders()) paths.push_back(text("--include-path={}", folder.string()));
    std::vector<const char*> options{"--pre-include=refocal.cuh"};
    for (const std::string& path : paths) options.push_back(path.c_str());
    return std::make_shared<const KernelImage>(compile_now(source, compute_capability, std::move(options)));
  });
}

std::shared_ptr<const KernelImage> compile_generated(const std::string& source, int compute_capability) {
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const KernelImage> image;
  };
  static std::mutex mutex;
  static RecentCache<std::pair<std::string, int>, std::shared_ptr<Entry>> recent(64);
  std::unique_lock lock(mutex);
  const std::shared_ptr<Entry> entry =
      recent.find_or_make({source, compute_capability}, [] { return std::make_shared<Entry>(); });
  lock.unlock();
  const std::lock_guard compiling(entry->mutex);
  if (!entry->image)
    entry->image = std::make_shared<const KernelImage>(find_on_disk_or_compile(source, compute_capability));
  return entry->image;
}

// Only compiling tells, since NVRTC loads a further library then.
bool can_compile(int compute_capability) {
  static std::mutex mutex;
  static RecentCache<int, bool> answers(8);
  const std::lock_guard lock(mutex);
  return answers.find_or_make(compute_capability, [&] {
    try {
      compile_generated_now(R"(namespace refocal::fusion { extern "C" __global__ void fused() {} })",
                            compute_capability);
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  });
}

}  // namespace refocal::cuda
