// Plans follow the card's own properties. These cards are only described, so no GPU is needed.

#include "engine/defaults.hpp"
#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

constexpr GpuTraits kLaptop{.operations_per_second = 4e12, .cost_of_double = 64, .has_watchdog = true};
constexpr GpuTraits kDataCentre{.operations_per_second = 33e12, .cost_of_double = 2};

Plan plan_on(const GpuTraits& gpu, const Lowering& lowering, const EngineSettings& settings = {}) {
  return make_plan(lowering.graph,
                   choose_limits(lowering.graph, settings, {Backend::cuda, 8, 6 * kGiB, 16 * kGiB, gpu}));
}

double chunk_points(const Plan& plan) { return static_cast<double>(element_count(plan.passes.back().tile)); }

std::string backproject(const std::string& image) {
  return "[[stage]]\ntype = 'focus'\nmethod = 'backproject'\nspeed = 1540\nsample_rate = 2e7\nband = [2e6, 8e6]\n" +
         image;
}

TEST(Cards, WithAWatchdogGetNoChunkThatRunsForATenthOfASecond) {
  NamedArrays arrays;
  Random random(1);
  const std::string direct = convolve_table({Array::random({{61, 61}, kFloat64}, random)}, "direct", arrays);
  const Lowering filter = lower(direct, {{64, 2048, 2048}, kFloat64}, arrays);
  for (const EngineSettings& settings : {EngineSettings{}, {.chunk_bytes = kGiB}, {.is_resident = true}})
    EXPECT_LT(chunk_points(plan_on(kLaptop, filter, settings)) * 61 * 61 * 64, 0.1 * kLaptop.operations_per_second);
  EXPECT_GT(chunk_points(plan_on(kDataCentre, filter, {.is_resident = true})), 1e8);

  const std::string loop = "[[stage]]\ntype = 'repeat'\ncount = 50\n[[stage.body]]" + direct.substr(direct.find('\n'));
  EXPECT_EQ(plan_on(kLaptop, lower(loop, {{64, 256, 256}, kFloat64}, arrays)).chunks(), 64);

  const std::string grid =
      text("rx = {}\nx = {{ from = -0.02, to = 0.02, count = 2048 }}\nz = {{ from = 0, to = 0.04, count = 2048 }}",
           arrays.add({{{4096, 3}, kFloat64}, std::vector<Number>(4096 * 3)}));
  const Lowering sum = lower(backproject(grid), {{16, 4096, 1024}, kFloat32}, arrays);
  EXPECT_LT(chunk_points(plan_on(kLaptop, sum)) * 50, 0.1 * kLaptop.operations_per_second);
}

TEST(Cards, GetNeitherTinyNorLongChunksOfAClutterFilter) {
  NamedArrays arrays;
  for (const Index frames : {32, 192, 384, 1024, 2048}) {
    const Lowering clutter = lower("[[stage]]\ntype = 'clutter'\nrank = 30", {{frames, 256, 256}, kComplex64}, arrays);
    for (const EngineSettings& settings : {EngineSettings{}, {.is_resident = true}}) {
      for (const GpuTraits& gpu : {kLaptop, kDataCentre})
        EXPECT_GT(chunk_points(plan_on(gpu, clutter, settings)), 1e6) << frames;
      const Shape tile = plan_on(kLaptop, clutter, settings).passes.front().tile;
      const auto products =
          static_cast<double>(2 * frames * frames * element_count(tile, tile.size() - 2, tile.size()));
      EXPECT_LT(products * kLaptop.cost_of_double, kLaptop.operations_per_second) << frames;
    }
  }
}

TEST(Cards, SumAWideListOfPointsInSinglePrecisionIfNeighboursLieClose) {
  NamedArrays arrays;
  const auto works_in_double = [&](const Shape& shape) {
    Array points{{shape, kFloat64}};
    for (Index row = 0; row < 500; ++row) {
      for (Index column = 0; column < 500; ++column)
        points.values.insert(points.values.end(),
                             {1e-3 * static_cast<double>(column), 0, 1e-3 * static_cast<double>(row)});
    }
    const Lowering lowering =
        lower(backproject("rx = [[0, 0, 0]]\npoints = " + arrays.add(points)), {{1, 16384}, kFloat32}, arrays);
    return lowering.graph.nodes.back().step->signature().work_in_double > 0;
  };
  EXPECT_FALSE(works_in_double({500, 500, 3}));
  EXPECT_TRUE(works_in_double({250'000, 3}));
}

}  // namespace
}  // namespace refocal::test
