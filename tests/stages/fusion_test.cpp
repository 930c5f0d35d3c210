// Generated kernels are planned and compiled on any machine that has NVRTC, and run where there is a GPU.

#include "engine/backends/cuda/compiler.hpp"
#include "engine/fusion/fft_shape.hpp"
#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

constexpr GpuTraits kLargeGpu{90, 227 * kKiB, 228 * kKiB, 50 * kMiB};
constexpr GpuTraits kGeForce{89, 99 * kKiB, 100 * kKiB, 32 * kMiB};
constexpr GpuTraits kOldGeForce{61, 48 * kKiB, 96 * kKiB, 2 * kMiB};

std::string stage(const std::string& type, const std::string& keys = "") {
  return text("[[stage]]\ntype = '{}'\n{}\n", type, keys);
}

std::string focus_stage(const std::string& keys) {
  return stage("focus", "method = 'angular-spectrum'\nwavelength = 633e-9\nspacing = 3.45e-6\n" + keys);
}

std::vector<std::string> step_names(const Plan& plan) {
  std::vector<std::string> names;
  for (const Pass& pass : plan.passes) {
    for (const Node& node : pass.graph.nodes) names.push_back(node.step->signature().name);
  }
  return names;
}

Plan plan_for(const GpuTraits& gpu, const std::string& toml, const ArraySpec& input, ArrayLoader& loader) {
  return make_plan(lower(toml, input, loader).graph, {.fusion = Fusion{gpu, 2}});
}

struct Case {
  std::string toml;
  ArraySpec input;
  /// A kernel that the plan must have.
  std::string kernel;
};

/// Between them, these have every kind of term, operand and boundary.
std::vector<Case> cases(NamedArrays& arrays, Random& random) {
  const auto array = [&](const Shape& shape, DType type) { return arrays.add(Array::random({shape, type}, random)); };
  const std::string flat =
      stage("map", text("expr = '(x - d) ./ 9'\ninputs = {{ d = {} }}", array({36, 50}, kFloat32)));
  return {
      {flat + focus_stage("distance = 1e-4\npad = 'none'") + stage("rescale", "range = [0, 2]"),
       {{3, 36, 50}, kFloat32},
       "FFT 36 + multiply + inverse FFT 36"},
      {focus_stage("distance = 1e-4") + stage("map", "expr = 'abs(x)'"),
       {{2, 40, 33}, kFloat32},
       "add the background + map"},
      {focus_stage("distance = [1e-4, 2e-4]\npad = 'none'"), {{2, 49, 21}, kComplex128}, "multiply + inverse FFT 49"},
      {stage("fft", "axes = [1]\nshift = true") + stage("map", "expr = 'x .* index(1) + index(0) .* index(2)'"),
       {{3, 45, 7}, kComplex64},
       "FFT 45"},
      {stage("fft", "inverse = true\nshift = true"), {{5, 75}, kComplex64}, "ifftshift + inverse FFT 75 + scale"},
      {stage("fft") + stage("select", "index = '[:, 3:40]'") + stage("rescale", "db = 40\nrange = [0, 50]"),
       {{9, 96}, kFloat64},
       " + rescale"},
      {stage("map", text("expr = 'sqrt(abs(x)) .* c + 2i .^ r'\ninputs = {{ c = {}, r = {} }}",
                         array({5, 1, 1}, kComplex64), array({7, 1}, kFloat32))) +
           stage("cast", "to = 'float64'"),
       {{5, 7, 13}, kComplex64},
       "map + convert"},
      {stage("map", "expr = 'x * 100'") + stage("cast", "to = 'int8'"), {{1001}, kFloat32}, "map + cast to int8"},
      {stage("map", "expr = 'x * 1e5'") + stage("cast", "to = 'float16'"), {{6, 11}, kComplex64}, "map + cast to"},
      {stage("frame", "length = 20\nstep = 7") + stage("fft", "window = 'hann'\nlength = 32\nonesided = true") +
           stage("map", "expr = 'abs(x)'"),
       {{3, 200}, kFloat32},
       "frame + window + real FFT 32 + map"},
      {stage("frame", "length = 3\nstep = 2\naxis = 1") + stage("fft", "axes = [1]"),
       {{2, 38, 5}, kComplex64},
       "frame + FFT 18"},
      {stage("frame", "length = 6\nstep = 4\naxis = 1") + stage("map", "expr = '2 * x'"),
       {{3, 31, 5}, kFloat32},
       "frame + map"},
      {stage("frame", "length = 6") + stage("map", "expr = '2 * x'"), {{5, 9}, kFloat64}, "frame + map"},
      {stage("deconvolve", "psf = [[1, 2], [9, 1]]\nmethod = 'wiener'\nbalance = 0.1"),
       {{2, 20, 144}, kFloat32},
       "half spectra + FFT 20 + multiply + inverse FFT 20"},
      {stage("deconvolve", "psf = [1, 9, 2]\nmethod = 'wiener'\nbalance = 0.1"),
       {{3, 40}, kFloat64},
       "spectra of pairs + inverse FFT 20"},
      {stage("repeat", "count = 3") +
           "[[stage.body]]\ntype = 'fft'\n[[stage.body]]\ntype = 'map'\nexpr = 'x / 8 + input'\n",
       {{4, 64}, kComplex64},
       "FFT 64 + map"},
  };
}

testing::AssertionResult has_kernel(const Plan& plan, const std::string& kernel) {
  const std::string all = join(step_names(plan), "\n");
  if (all.find(kernel) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no step has " << kernel << " among\n" << all;
}

TEST(FusedPlans, TakeCameraFramesThroughMemoryThreeTimes) {
  NamedArrays arrays;
  const std::string toml = stage("map", "expr = 'x / 3000'") + focus_stage("distance = 4e-3\npad = 'none'") +
                           stage("map", "expr = 'abs(x)'") + stage("rescale", "to = 'uint8'\nrange = [0, 2]");
  for (const GpuTraits& gpu : {kLargeGpu, kGeForce}) {
    const Plan plan = plan_for(gpu, toml, {{8, 1944, 2592}, {Scalar::uint16}}, arrays);
    std::vector<std::string> names = step_names(plan);
    std::erase_if(names, [](const std::string& name) { return name.find('+') == std::string::npos; });
    EXPECT_EQ(names, (std::vector<std::string>{"map + convert to complex64 + FFT 2592",
                                               "FFT 1944 + multiply + inverse FFT 1944",
                                               "inverse FFT 2592 + map + rescale + cast to uint8"}));
  }
}

TEST(FusedPlans, TakeARoundOfRichardsonLucyInNineKernels) {
  NamedArrays arrays;
  const std::string toml = stage("deconvolve", "psf = [[[1, 1], [1, 1]], [[1, 1], [1, 1]]]");
  const std::vector<std::string> names = step_names(plan_for(kLargeGpu, toml, {{128, 1024, 1024}, kFloat32}, arrays));
  const auto loop = std::ranges::find_if(names, [](const std::string& name) { return name.starts_with("10 rounds"); });
  ASSERT_NE(loop, names.end());
  EXPECT_EQ(std::ranges::count(*loop, ';') + 1, 9) << *loop;
}

TEST(FusedPlans, StoreNoPaddingAlongY) {
  NamedArrays arrays;
  const Plan plan = plan_for(kLargeGpu, focus_stage("distance = 4e-3"), {{8, 1000, 1000}, kComplex64}, arrays);
  const Graph& steps = plan.passes.at(0).graph;
  for (const Node& node : steps.nodes) {
    const Shape& shape = steps.arrays[node.outputs[0]].shape;
    if (shape.size() == 3) {
      EXPECT_EQ(shape[1], 1000) << node.step->signature().name;
    }
  }
}

TEST(FusedPlans, LeaveSharedAndBroadcastResultsAndSmallArraysAlone) {
  NamedArrays arrays;
  const ArraySpec input{{4, 64}, kFloat32};
  const std::string twice = stage("map", "name = 'a'\nexpr = 'x + 1'\noutput = true") + stage("map", "expr = 'x * 2'");
  EXPECT_EQ(step_names(plan_for(kLargeGpu, twice, input, arrays)), (std::vector<std::string>{"map", "map"}));
  const std::string spread =
      stage("reduce", "op = 'max'\naxes = [0]") + stage("map", "expr = 'exp(x)'") + stage("map", "expr = 'x .* input'");
  EXPECT_EQ(step_names(plan_for(kLargeGpu, spread, input, arrays)).size(), 3);
  const Graph graph = lower(stage("map", "expr = 'x + 1'"), input, arrays).graph;
  EXPECT_TRUE(needs_compiler(graph, {kLargeGpu, 256}));
  EXPECT_FALSE(needs_compiler(graph, {kLargeGpu, 257}));
}

TEST(FusedPlans, TakeAMapThatDoesNotReadItsInput) {
  NamedArrays arrays;
  const std::string toml = stage("map", "expr = 'index(0)'") + stage("fft", "axes = [-2, -1]\nshift = true");
  EXPECT_TRUE(has_kernel(plan_for(kLargeGpu, toml, {{64, 64}, kFloat32}, arrays), "convert to complex64 + FFT 64"));
}

TEST(FusedPlans, ReadOnlyWhatASelectionKeeps) {
  NamedArrays arrays;
  const ArraySpec input{{100, 65536}, kComplex64};
  const Plan plan = plan_for(kLargeGpu, stage("select", "index = '[:, 1000:2024]'") + stage("fft"), input, arrays);
  EXPECT_EQ(plan.passes.at(0).tile_of(plan.graph.inputs[0]), (Shape{100, 1024}));
}

TEST(FusedPlans, ShareTheirStepsAmongTheRoundsOfAnUnrolledLoop) {
  NamedArrays arrays;
  const std::string toml = stage("repeat", "count = 30") +
                           "[[stage.body]]\ntype = 'convolve'\nmethod = 'fft'\nkernel = { box = [9, 9, 9] }\n"
                           "[[stage.body]]\ntype = 'map'\nexpr = 'sqrt(x)'\n";
  const Plan plan = make_plan(lower(toml, {{128, 128, 128}, kFloat32}, arrays).graph,
                              {.caps = {16 * kMiB, kGiB}, .fusion = Fusion{kLargeGpu, 2}});
  Graph all;
  for (const Pass& pass : plan.passes) std::ranges::copy(pass.graph.nodes, std::back_inserter(all.nodes));
  EXPECT_EQ(all.nodes.size(), 60);
  EXPECT_LE(plan.workspace.device + all.constant_bytes(), plan.peak.device);
}

TEST(FusedPlans, GiveEverySmoothSizeABlockThatItsGpuCanRun) {
  for (const GpuTraits& gpu : {kLargeGpu, kGeForce, kOldGeForce}) {
    for (Index size = 16; size < 40'000; size = smooth_size(size + 1)) {
      for (const Scalar precision : {Scalar::float32, Scalar::float64}) {
        for (const LineOrder order : {LineOrder::contiguous, LineOrder::interleaved, LineOrder::mixed}) {
          const std::optional<FftShape> shape = FftShape::choose({0, size, precision}, order, gpu);
          EXPECT_TRUE(shape || size > 1400) << size;
          if (!shape) continue;
          EXPECT_EQ(element_count(shape->radices), size);
          EXPECT_LE(shape->shared_bytes, gpu.shared_bytes_per_block) << size;
          EXPECT_LE(shape->lines * shape->threads_per_line * shape->resident_blocks, 1024) << size;
        }
      }
    }
  }
  EXPECT_FALSE(FftShape::choose({0, 11 * 64}, LineOrder::contiguous, kLargeGpu));
}

TEST(FusedPlans, CompileWithNoGpu) {
  if (!cuda::can_compile(kLargeGpu.capability)) GTEST_SKIP() << "NVRTC is missing";
  NamedArrays arrays;
  Random random(1);
  // Where there is a GPU, its own architecture is tested by running the kernels. CUDA 13 has dropped the oldest.
  const GpuTraits& gpu = cuda::can_compile(kOldGeForce.capability) ? kOldGeForce : kGeForce;
  for (const auto& [toml, input, kernel] : cases(arrays, random)) {
    const Plan plan = plan_for(gpu, toml, input, arrays);
    EXPECT_TRUE(has_kernel(plan, kernel));
    for (const Node& node : plan.passes.at(0).graph.nodes) EXPECT_NO_THROW(node.step->compile(gpu.capability));
  }
}

class GeneratedKernels : public StageTest {
 protected:
  /// Runs it with the steps' own kernels, and then with generated ones, whole and in chunks.
  void expect_same_when_fused(const std::string& toml, const Array& input, const std::string& kernel) {
    const Array expected = run(toml, input, {.min_fused_elements = kUnlimited});
    const Diagnostics noticed = report_.diagnostics;
    for (const Index chunk_bytes : {kGiB, 2 * kKiB}) {
      const Array result = run(toml, input, {.chunk_bytes = chunk_bytes, .min_fused_elements = 1});
      EXPECT_LE(relative_error(result, expected), tolerance(input.spec.dtype) / 10) << toml;
      EXPECT_EQ(report_.diagnostics.has(kSpreadNonFinite), noticed.has(kSpreadNonFinite)) << toml;
      for (const std::string_view name : {kSaturated, kOverflowed, kNanToZero})
        EXPECT_EQ(report_.diagnostics.count(name), noticed.count(name)) << toml;
      EXPECT_TRUE(has_kernel(plan_, kernel));
    }
  }
};

TEST_P(GeneratedKernels, GiveWhatTheStepsOwnKernelsGive) {
  for (const auto& [toml, spec, kernel] : cases(arrays_, random_)) {
    Array input = Array::random(spec, random_);
    expect_same_when_fused(toml, input, kernel);
    input.values[3] = std::nan("");
    expect_same_when_fused(toml, input, kernel);
  }
}

TEST_P(GeneratedKernels, PadAndCropLargeFrames) {
  const Array input = Array::random({{2, 250, 315}, kFloat32}, random_);
  for (const char* const pad : {"zero", "replicate"})
    expect_same_when_fused(focus_stage(text("distance = 1e-3\npad = '{}'", pad)), input, "pad to 500 + FFT 500");
}

TEST_P(GeneratedKernels, TransformEveryRadixAlongRowsAndColumns) {
  for (const Index size : {18, 30, 63, 196, 343, 360, 1125, 2401, 3000, 6480}) {
    for (const Shape& shape : {Shape{3, size, 1}, Shape{2, size, 11}}) {
      const Array input = Array::random({shape, size % 2 == 0 ? kComplex64 : kComplex128}, random_);
      expect_same_when_fused(stage("fft", "axes = [1]"), input, text("FFT {}", size));
    }
  }
}

TEST_P(GeneratedKernels, RoundEachOperationOfAMapByItself) {
  const Array result = run(stage("map", "expr = 'x .* (x + 1) - (x + 1) .* x'"),
                           Array::random({{999}, kFloat32}, random_), {.min_fused_elements = 1});
  EXPECT_EQ(result.values, std::vector<Number>(999));
}

TEST_P(GeneratedKernels, TakeOperandsLargerThanTheCacheInBands) {
  const std::string b = arrays_.add(Array::random({{1501, 1499}, kComplex64}, random_));
  const std::string toml = stage("map", text("expr = 'x .* b'\ninputs = {{ b = {} }}", b));
  const Array input = Array::random({{3, 1501, 1499}, kFloat32}, random_);
  EXPECT_TRUE(matches(run(toml, input, {.chunk_bytes = kGiB, .min_fused_elements = 1}),
                      run(toml, input, {.min_fused_elements = kUnlimited})));
}

TEST_P(GeneratedKernels, FilterAVolumeAlongZ) {
  for (const DType type : {kFloat32, kComplex128}) {
    const std::string toml = convolve_table({Array::random({{9, 8, 7}, type}, random_)}, "fft", arrays_);
    expect_same_when_fused(toml, Array::random({{2, 50, 21, 30}, type}, random_), "convolve");
  }
}

INSTANTIATE_TEST_SUITE_P(, GeneratedKernels, testing::Values(Backend::cuda), OnEachBackend::name);

}  // namespace
}  // namespace refocal::test
