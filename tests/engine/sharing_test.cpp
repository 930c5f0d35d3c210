#include "engine/planner/sharing.hpp"

#include "engine/gpu_choice.hpp"
#include "tests/engine/stand_in.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

/// Expects the shares' boxes to hold each element once, and each chunk's part to lie in one of its share's.
void expect_tiling(const Pass& pass, Index shares) {
  const ArrayId output = pass.graph.outputs[0];
  const Shape& shape = pass.graph.arrays[output].shape;
  Shape holders(element_count(shape));
  Index next = 0;
  for (Share share{0, shares}; share.number < shares; ++share.number) {
    const std::vector<Region> boxes = boxes_of(pass, output, share);
    EXPECT_LE(boxes.size(), 5U);
    for (const Region& box : boxes) {
      for (Index i = 0; i < element_count(shape_of(box)); ++i)
        ++holders[offset_in(tile_at(nth_position(box, i), Shape(shape.size(), 1)), whole(shape))];
    }
    const Interval chunks = chunks_of(pass, share);
    EXPECT_EQ(chunks.begin, next);
    for (; next < chunks.end(); ++next) {
      const Region part = pass.cover(pass.chunk(next)).transferred(output);
      EXPECT_EQ(std::ranges::count_if(boxes, [&](const Region& box) { return intersect(box, part) == part; }), 1);
    }
  }
  EXPECT_EQ(next, pass.chunks);
  EXPECT_GT(chunks_of(pass, {0, shares}).size, 0);
  EXPECT_EQ(holders, Shape(holders.size(), 1));
}

TEST(Shares, TileAnOutputHoweverItIsCutOrderedOrSummed) {
  const Shape shape{3, 5, 150};
  Signature turned = pointwise(shape);
  turned.outputs[0].axes = {2, 0, 1};
  for (const Signature& step :
       {pointwise(shape), turned, reducing(shape, {0, 2}, Accumulation::sum), reducing(shape, {}, Accumulation::max)}) {
    for (const Index bytes : {Index{1}, 3 * kKiB, kUnlimited}) {
      const Plan plan = make_plan(chain(shape, {step}), {.chunk_buffer_bytes = bytes});
      for (const Index shares : {1, 2, 4, 7, 50}) expect_tiling(plan.passes.at(0), shares);
    }
  }
}

TEST(Gpus, AreDealtOutAmongAMachinesProcesses) {
  using Gpus = std::vector<int>;
  const DeviceChoice any{};
  const DeviceChoice all{.all = true};
  const DeviceChoice twice{.gpus = {1, 1}};
  EXPECT_EQ(assign_gpus(any, 4, {}), Gpus{0});
  EXPECT_EQ(assign_gpus(all, 3, {}), (Gpus{0, 1, 2}));
  EXPECT_EQ(assign_gpus(twice, 4, {}), (Gpus{1, 1}));
  EXPECT_EQ(assign_gpus(any, 4, {1, 2}), Gpus{1});
  EXPECT_EQ(assign_gpus(all, 4, {1, 2}), (Gpus{1, 3}));
  EXPECT_EQ(assign_gpus(all, 2, {2, 3}), Gpus{0});
  EXPECT_EQ(users_of_gpu(0, any, 2, 3), 2);
  EXPECT_EQ(users_of_gpu(1, any, 2, 3), 1);
  EXPECT_EQ(users_of_gpu(1, twice, 4, 1), 2);
}

}  // namespace
}  // namespace refocal::test
