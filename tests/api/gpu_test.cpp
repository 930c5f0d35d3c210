// A caller with a CUDA runtime of its own.

#include <cuda_runtime_api.h>
#include <nlohmann/json.hpp>

#include <numeric>

#include "refocal/refocal.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

class CudaCaller : public testing::Test {
 protected:
  static constexpr int64_t kCount = 6000;

  CudaCaller() {
    std::iota(input_.begin(), input_.end(), 0);
    pipeline_.parse(
        "stage = [{ type = 'convolve', kernel = [0, 0, 1], method = 'fft' }, { type = 'cast', to = 'int32' }]");
    pipeline_.set("chunk", "4KiB");
    std::iota(shifted_.begin() + 1, shifted_.end(), 0);
  }

  void SetUp() override {
    if (devices() == "[]") lack_gpu("the library lists no GPU");
  }

  static std::shared_ptr<void> on_gpu(const void* content) {
    void* memory = nullptr;
    REFOCAL_CHECK(cudaMalloc(&memory, 4 * kCount) == cudaSuccess);
    REFOCAL_CHECK(cudaMemcpyAsync(memory, content, 4 * kCount, cudaMemcpyHostToDevice) == cudaSuccess);
    return {memory, cudaFree};
  }

  Context context_;
  Pipeline pipeline_;
  std::vector<float> input_ = std::vector<float>(kCount);
  std::vector<int> shifted_ = std::vector<int>(kCount);
  std::vector<int> result_ = std::vector<int>(kCount);
};

TEST_F(CudaCaller, KeepsItsArraysOnTheGpu) {
  const std::shared_ptr<void> input = on_gpu(input_.data());
  const std::shared_ptr<void> output = on_gpu(result_.data());
  const refocal_array from = view(static_cast<float*>(input.get()), {kCount}, REFOCAL_DEVICE);
  const refocal_array to = view(static_cast<int*>(output.get()), {kCount}, REFOCAL_DEVICE);
  const auto report = nlohmann::json::parse(context_.prepare(pipeline_, from).run(from, to));
  ASSERT_EQ(cudaMemcpy(result_.data(), to.data, 4 * kCount, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_EQ(result_, shifted_);
  EXPECT_EQ(report["busy_seconds"]["read"], 0);
  EXPECT_EQ(report["busy_seconds"]["write"], 0);

  pipeline_.set("device", "cpu");
  EXPECT_TRUE(
      fails_with<Error>("cannot be processed on cpu", [&] { context_.prepare(pipeline_, from).run(from, to); }));
}

TEST_F(CudaCaller, MayNameSeveralGpus) {
  const std::shared_ptr<void> input = on_gpu(input_.data());
  const refocal_array to = view(result_.data(), {kCount});
  const auto run_on = [&](const char* device, const refocal_array& from) -> std::string {
    pipeline_.set("device", device);
    std::ranges::fill(result_, 0);
    const auto report = nlohmann::json::parse(context_.prepare(pipeline_, from).run(from, to));
    EXPECT_EQ(result_, shifted_) << device;
    return report["device"];
  };
  EXPECT_EQ(run_on("cuda:0,0", view(input_.data(), {kCount})), "cuda:0,0");
  EXPECT_TRUE(run_on("cuda:all", view(input_.data(), {kCount})).starts_with("cuda:0"));
  EXPECT_EQ(run_on("cuda:0,0", view(static_cast<float*>(input.get()), {kCount}, REFOCAL_DEVICE)), "cuda:0");
}

TEST_F(CudaCaller, MayResetTheGpuBetweenCalls) {
  const refocal_array from = view(input_.data(), {kCount});
  const refocal_array to = view(result_.data(), {kCount});
  Job old = context_.prepare(pipeline_, from);
  old.run(from, to);
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  // It may get an address that the library had before the reset, which the library must then not free.
  const std::shared_ptr<void> own = on_gpu(shifted_.data());
  EXPECT_TRUE(fails_with<Error>("has been reset", [&] { old.run(from, to); }));
  old = Job();
  std::ranges::fill(result_, 0);
  context_.prepare(pipeline_, from).run(from, to);
  EXPECT_EQ(result_, shifted_);
  std::ranges::fill(result_, 0);
  ASSERT_EQ(cudaMemcpy(result_.data(), own.get(), 4 * kCount, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_EQ(result_, shifted_);
}

}  // namespace
}  // namespace refocal::test
