#include "engine/backends/cuda/loaded_kernel.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "engine/backends/cuda/context.hpp"
#include "engine/backends/cuda/functions.hpp"
#include "engine/backends/cuda/launch.hpp"

namespace refocal::cuda {
namespace {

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
  explicit ModuleKernel(std::shared_ptr<const KernelImage> image) : image_(std::move(image)), module_(image_->code) {
    REFOCAL_DRIVER(cuModuleGetFunction, &function_, module_.get(), image_->symbol.c_str());
    max_threads_ = attribute_of(function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  }

  void launch(Stream& stream, const Grid& grid, void* argument) const override {
    launch_function(stream, function_, {grid.blocks, grid.threads, grid.shared_bytes}, argument);
  }

  [[nodiscard]] Grid grid_over(Index items) const override {
    const Index threads = std::min(max_threads_, 256);
    return {{grid_for(ceil_div(items, threads)), 1, 1}, threads};
  }

 private:
  /// While this lives, no other image has its address.
  std::shared_ptr<const KernelImage> image_;
  Module module_;
  CUfunction function_ = nullptr;
  int max_threads_ = 0;
};

}  // namespace

// The rounds of a loop that is unrolled ask for the same kernels thousands of times.
std::shared_ptr<const LoadedKernel> load(const std::shared_ptr<const KernelImage>& image) {
  static std::mutex mutex;
  static std::map<std::pair<const KernelImage*, unsigned long long>, std::weak_ptr<const LoadedKernel>> loaded;
  const std::lock_guard lock(mutex);
  std::erase_if(loaded, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const LoadedKernel>& known = loaded[{image.get(), Context().id()}];
  std::shared_ptr<const LoadedKernel> kernel = known.lock();
  if (!kernel) known = kernel = std::make_shared<const ModuleKernel>(image);
  return kernel;
}

}  // namespace refocal::cuda
