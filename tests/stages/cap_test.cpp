// Under the smallest caps that it accepts, any pipeline gives the result that it gives with ample memory.

#include "pipeline/stage.hpp"
#include "tests/stages/stage_maker.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

constexpr const char* kReachingKernel = R"(#include "refocal.cuh"
__global__ void reach(refocal::Chunk chunk) {
  const int z = chunk.parameters.h[0], y = chunk.parameters.h[1], x = chunk.parameters.h[2];
  for (const refocal::Point point : chunk) {
    const int side = (point.index(0) + point.index(1) + point.index(2)) % 3 - 1;
    point.out() = point.in(side * z, -side * y, side * x);
  }
})";

class SmallestCaps : public StageTest {
 protected:
  std::string table(const StageType& type, const ArraySpec& input, Random& random) {
    StageMaker maker(input, random, arrays_);
    std::string keys = (maker.*kRecipes.at(type.method.empty() ? type.type : type.method))();
    if (!type.method.empty()) keys += text("\nmethod = '{}'", type.method);
    if (type.type == "cuda") {
      folder_.write("reach.cu", kReachingKernel);
      keys += text("\nsource = '{}'", (folder_ / "reach.cu").string());
    }
    return text("[[stage]]\ntype = '{}'\n{}\n", type.type, keys);
  }

  /// Also under caps a little larger, where steps begin to share passes.
  void expect_the_same(const std::string& toml, const Array& input, Random& random) {
    SCOPED_TRACE(text("{}\n{}", input.spec.describe(), toml));
    const Lowering lowering = lower(toml, input.spec, arrays_);
    const Array ample = run(engine(), lowering, input, {});
    const std::vector<Reading> found = readings_;
    const MemoryUse least = min_memory(lowering.graph);
    for (const Index spare : {Index{0}, Index{1} << random.between(10, 16)}) {
      const MemoryUse caps{least.device + spare, least.host + spare};
      const Array capped = run(engine(), lowering, input, {.device_memory = caps.device, .host_memory = caps.host});
      EXPECT_LE(relative_error(capped, ample), tolerance({lowering.precision})) << spare;
      EXPECT_TRUE(plan_.peak.device <= caps.device && plan_.peak.host <= caps.host);
      for (std::size_t i = 0; i < found.size(); ++i) {
        // Scores are sums, whose rounding depends on the chunks.
        const double slack = found[i].name == "scores" ? tolerance({lowering.precision}) : 0;
        for (std::size_t j = 0; j < found[i].values.size(); ++j)
          EXPECT_NEAR(readings_.at(i).values.at(j), found[i].values[j], slack * found[i].values[j]) << found[i].name;
      }
      scratch_files_ += std::ranges::count(plan_.intermediates, true, &Intermediate::on_disk);
      most_passes_ = std::max(most_passes_, plan_.passes.size());
    }
  }

  static Shape random_shape(Random& random) {
    return {random.between(2, 4), random.between(5, 12), random.between(9, 40)};
  }

  TemporaryFolder folder_;
  Index scratch_files_ = 0;
  std::size_t most_passes_ = 0;
};

TEST_P(SmallestCaps, GiveEveryStagesResult) {
  for (const StageType& type : stage_types()) {
    if (type.type == "cuda" && GetParam() != Backend::cuda) continue;
    for (Index seed = 0; seed < 4; ++seed) {
      Random random(seed);
      ArraySpec spec{random_shape(random), kWorkingTypes.at(seed)};
      if (type.type == "complex") spec = {{2, spec.shape[1], spec.shape[2]}, {spec.dtype.scalar}};
      if (type.type == "median") spec.dtype.complex = false;
      expect_the_same(table(type, spec, random), Array::random(spec, random), random);
    }
  }
  EXPECT_GT(scratch_files_, 0);
}

TEST_P(SmallestCaps, GiveTheResultOfRandomChains) {
  for (Index seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Array input = Array::random({random_shape(random), random.pick(kWorkingTypes)}, random);
    std::string toml;
    for (Index stages = random.between(2, 4); stages > 0;) {
      const ArraySpec spec = lower(toml, input.spec, arrays_).result().spec;
      const StageType type = random.pick(stage_types());
      if (spec.rank() < 2 || spec.elements() > 4000) break;
      // A cast magnifies rounding, and the other two need inputs of their own.
      if (type.type == "cast" || type.type == "complex" || type.type == "cuda") continue;
      // What has lost its mean sums to nothing but rounding errors.
      const bool has_lost_mean =
          toml.find("'demean'") != std::string::npos || toml.find("'clutter'") != std::string::npos;
      if (type.type == "reduce" && has_lost_mean) continue;
      if (type.type == "clutter" && std::ranges::min(spec.shape) < 2) continue;
      if (type.type == "median" && spec.dtype.complex) continue;
      toml += table(type, spec, random);
      --stages;
    }
    expect_the_same(toml, input, random);
  }
  EXPECT_GE(most_passes_, 4U);
}

TEST_P(SmallestCaps, FindTheSameFocusWithoutAWholeFrame) {
  Array field{{{2, 8, 12}, kComplex128}, std::vector<Number>(std::size_t{2} * 8 * 12, 1)};
  field.at({0, 3, 7}) = field.at({1, 5, 4}) = field.at({1, 5, 5}) = 0;
  const Array blurred = reference::focus(field, {5e-7, 1e-6, 1e-6, {6e-6}});
  for (const char* keys :
       {"metric = 'gradient'\npad = 'none'", "metric = 'tamura'\npad = 'replicate'\nroi = [[1, 6], [2, 9]]"}) {
    const std::string toml = text(
        "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 5e-7\nspacing = 1e-6\n"
        "distance = 'auto'\nsearch = [-1e-5, -1e-6]\n{}",
        keys);
    expect_the_same(toml, blurred, random_);
    EXPECT_NEAR(readings_.at(0).values.at(0), -6e-6, 1e-6);
    EXPECT_LT(min_memory(lower(toml, {{4096, 4096}, kComplex64}, arrays_).graph).device, 8 * kMiB);
  }
}

TEST_P(SmallestCaps, AreThoseOfALineHoweverLargeTheArray) {
  const ArraySpec volume{{2048, 2048, 1024}, kFloat32};
  for (const StageType& type : stage_types()) {
    if (type.type == "map" || type.type == "complex" || (type.type == "cuda" && !kBuiltWithCuda)) continue;
    const std::string toml = table(type, volume, random_);
    const Graph graph = lower(toml, volume, arrays_).graph;
    const MemoryUse least = min_memory(graph);
    EXPECT_LT(std::max(least.device, least.host), 4 * kMiB) << toml;
    EXPECT_TRUE(fails_with(format_bytes(least.device) + " would work", [&] { make_plan(graph, {.caps = {1, kMiB}}); }));
  }
}

TEST_P(SmallestCaps, StoreNothingThatIsPaddedAlongBothLateralAxes) {
  const std::string optics = "method = 'angular-spectrum'\nwavelength = 5e-7\nspacing = 1e-6\npad = 'zero'\n";
  for (const auto& [keys, shape] : std::vector<std::pair<std::string, Shape>>{
           {optics + "distance = 1e-4", {8192, 8192}},
           {optics + "distance = 'auto'\nsearch = [0, 1e-5]", {8192, 8192}},
           {"method = 'stolt'\nsample_rate = 12e6\nband = [1e6, 4e6]\nspacing = [2e-4, 2e-4]\nspeed = 1500",
            {1024, 1024, 1024}}}) {
    const Graph graph = lower("[[stage]]\ntype = 'focus'\n" + keys, {shape, kFloat32}, arrays_).graph;
    for (const Index cap : {64 * kMiB, 256 * kMiB, kGiB}) {
      const Plan plan = engine().plan(graph, {.device_memory = cap, .host_memory = cap});
      ASSERT_FALSE(plan.intermediates.empty());
      for (const Intermediate& stored : plan.intermediates) {
        const Shape& held = plan.graph.arrays[stored.array].shape;
        EXPECT_TRUE(held.size() < 2 || held[0] <= shape[0] || held[1] <= shape[1]) << keys << " in " << cap;
      }
    }
  }
}

REFOCAL_ON_EACH_BACKEND(SmallestCaps);

}  // namespace
}  // namespace refocal::test
