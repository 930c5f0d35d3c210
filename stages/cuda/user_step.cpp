#include "stages/cuda/user_step.hpp"

#include <bit>

#include "engine/backends/cuda/loaded_kernel.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "ops/device_counter.hpp"

namespace refocal {
namespace {

constexpr const char* kHeader =
#include "refocal_cuh.inc"
    ;

cuda::KernelSource source_of(const UserKernel& kernel) {
  const char* const real = kernel.array.dtype.scalar == Scalar::float64 ? "double" : "float";
  std::vector<std::string> halo;
  for (const Index width : kernel.halo) halo.push_back(std::to_string(width));
  return {.name = kernel.file_name,
          .text = kernel.text,
          .prelude =
              text("#define REFOCAL_REAL {0}\n#define REFOCAL_SAMPLE {0}{1}\n#define REFOCAL_RANK {2}\n"
                   "#define REFOCAL_HALO {3}\n#define REFOCAL_PARAMETERS {4}\n#line 1\n{5}",
                   real, kernel.array.dtype.complex ? "2" : "", halo.size(), join(halo), kernel.declarations, kHeader),
          // The cast makes the compiler check the kernel's argument.
          .entry = text("static_cast<void (*)(refocal::Chunk)>({})", kernel.entry)};
}

class UserOperation final : public Operation {
 public:
  UserOperation(const UserKernel& kernel, Device& device)
      : kernel_(kernel),
        loaded_(cuda::load(cuda::compile(source_of(kernel), device.compute_capability()))),
        strays_(device) {}

  /// Lays out a Chunk of refocal.cuh, in which every member has eight bytes.
  void enqueue(Stream& stream, const Launch& launch) override {
    const Shape size = shape_of(launch.domain);
    const Shape strides = dense_strides(shape_of(launch.inputs[0].region));
    const std::byte* input = launch.inputs[0].data;
    Shape first;
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      input += kernel_.halo[axis] * strides[axis] * kernel_.array.dtype.bytes();
      first.push_back(launch.domain[axis].begin);
    }
    Shape words{std::bit_cast<Index>(input), std::bit_cast<Index>(launch.outputs[0].data),
                std::bit_cast<Index>(strays_.address()), element_count(size)};
    for (const Shape& list : {size, strides, first, kernel_.array.shape})
      words.insert(words.end(), list.begin(), list.end());
    for (const double parameter : kernel_.parameters) words.push_back(std::bit_cast<Index>(parameter));
    words.push_back(0);  // Parameters takes room even if it is empty.
    loaded_->launch(stream, loaded_->grid_over(element_count(size)), words.data());
  }

  void conclude(Diagnostics& diagnostics) override {
    if (strays_.take() > 0) diagnostics.fault = text("{} in {} read beyond its halo", kernel_.entry, kernel_.file_name);
  }

 private:
  const UserKernel& kernel_;
  std::shared_ptr<const cuda::LoadedKernel> loaded_;
  DeviceCounter strays_;
};

class UserStep final : public Step {
 public:
  UserStep(Signature signature, UserKernel kernel) : Step(std::move(signature)), kernel_(std::move(kernel)) {}

  [[nodiscard]] Index constant_bytes() const override { return kBufferAlignment; }

  /// Compiles even where there is no GPU, so that a kernel can be written on any machine with the toolkit.
  void check(const Device& device) const override {
    const bool on_gpu = device.backend() == Backend::cuda;
    try {
      cuda::compile(source_of(kernel_), on_gpu ? device.compute_capability() : cuda::kCommonCapability);
    } catch (const RunError& error) {
      if (on_gpu) throw InputError(text("the cuda stage needs NVRTC: {}", error.what()));
    }
    if (!on_gpu) throw InputError("the cuda stage needs a GPU, and this run is on the CPU");
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<UserOperation>(kernel_, device);
  }

 private:
  UserKernel kernel_;
};

}  // namespace

std::shared_ptr<const Step> make_user_step(UserKernel kernel) {
  Signature signature = Signature::elementwise("kernel " + kernel.entry, kernel.array.shape, kernel.array.dtype);
  for (std::size_t axis = 0; axis < kernel.halo.size(); ++axis)
    signature.inputs[0][axis].window.taps = 2 * kernel.halo[axis] + 1;
  return std::make_shared<UserStep>(std::move(signature), std::move(kernel));
}

}  // namespace refocal
