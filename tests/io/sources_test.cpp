#include <atomic>
#include <numeric>

#include "engine/engine.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/sources/sliced.hpp"
#include "io/sources/storage_chunks.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/backends.hpp"

namespace refocal::test {
namespace {

TEST(SlicedSource, GivesAnySlicesInAnyOrder) {
  for (Index seed = 0; seed < 60; ++seed) {
    Random random(seed);
    // Some are large enough to be read in pieces.
    const Shape shape{random.between(1, 6), random.between(1, 9), random.between(1, seed % 10 == 0 ? 20'000 : 30)};
    Array array = Array::random({shape, kFloat64}, random);
    const std::vector<std::byte> stored = array.bytes();
    std::vector<Slice> slices;
    for (const std::size_t axis : random.coin() ? random.permutation(3) : std::vector<std::size_t>{0, 1, 2}) {
      const Index step = random.pick(std::array{1, 1, 2, -1, -3});
      const Index first = random.between(0, shape[axis] - 1);
      const Index count = random.between(1, (step > 0 ? shape[axis] - 1 - first : first) / std::abs(step) + 1);
      slices.push_back({axis, first, step, count, count == 1 && random.coin()});
    }
    std::vector<Number> expected;
    for_each_position(whole({slices[0].count, slices[1].count, slices[2].count}), [&](const Shape& at) {
      Shape position(3);
      for (std::size_t i = 0; i < 3; ++i) position[slices[i].axis] = slices[i].first + at[i] * slices[i].step;
      expected.push_back(array.at(position));
    });
    const auto sliced = make_sliced_source(std::make_shared<MemorySource>(array.spec, stored.data()), slices);
    EXPECT_TRUE(Array::read(*sliced).values == expected) << seed;
  }
}

/// Each element is its own offset.
class CountingChunks final : public ChunkedSource {
 public:
  using ChunkedSource::ChunkedSource;

  std::atomic<Index> decoded = 0;

 private:
  void decode(const Block& storage_chunk) override {
    ++decoded;
    const Region all = whole(spec().shape);
    const Runs runs(intersect(storage_chunk.region, all), all, storage_chunk.region, 1);
    for (Index run = 0; run < runs.count(); ++run) {
      const auto [from, to] = runs[run];
      std::iota(storage_chunk.as<double>() + to, storage_chunk.as<double>() + to + runs.run_bytes(),
                static_cast<double>(from));
    }
  }
};

TEST(SlicedSource, DecodesEachCellOnceWithoutKeepingAny) {
  const auto storage_chunks =
      std::make_shared<CountingChunks>(ArraySpec{{256, 256, 256}, kFloat64}, Shape{256, 16, 16});
  storage_chunks->cache_chunks(0);
  Array thinned = Array::read(*make_sliced_source(storage_chunks, {{0, 255, -4, 64}, {1, 1, 3, 85}, {2, 0, 4, 64}}));
  EXPECT_EQ(thinned.at({1, 2, 3}).real(), (251 * 256 + 7) * 256 + 12);
  EXPECT_EQ(storage_chunks->decoded, 256);
}

/// Copies whole frames.
class FrameCopy final : public Step {
 public:
  using Step::Step;

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& /*device*/) const override {
    return std::make_unique<Copy>();
  }

 private:
  struct Copy final : Operation {
    void enqueue(Stream& stream, const Launch& launch) override {
      stream.copy(Runs(launch.domain, launch.domain, launch.domain, 8), launch.inputs[0].data, launch.outputs[0].data);
    }
  };
};

using StorageChunks = OnEachBackend;

TEST_P(StorageChunks, AreDecodedAboutOnceHoweverTheyLie) {
  const ArraySpec spec{{160, 256, 250}, kFloat64};
  Signature frames = Signature::elementwise("frames", spec.shape, spec.dtype);
  frames.domain[1].divisible = frames.domain[2].divisible = false;
  Graph graph;
  graph.outputs = {graph.apply(std::make_shared<FrameCopy>(frames), graph.add_input(spec))};
  std::vector<double> expected(spec.elements());
  std::iota(expected.begin(), expected.end(), 0.0);
  for (const Shape& storage_chunk : {Shape{1, 256, 250}, Shape{7, 30, 64}, Shape{160, 16, 16}}) {
    for (const Index host_memory : {16 * kMiB, kGiB}) {
      SCOPED_TRACE(format_shape(storage_chunk) + " in " + std::to_string(host_memory));
      CountingChunks source(spec, storage_chunk);
      Job job = engine().prepare(
          graph, {.chunk_bytes = kMiB, .host_memory = host_memory, .input_layouts = {source.chunk_layout()}});
      std::vector<double> result(spec.elements());
      MemorySink sink(spec, result.data());
      job.run(source, sink);
      EXPECT_TRUE(result == expected);
      EXPECT_EQ(source.decoded, element_count(tile_counts(spec.shape, storage_chunk)));
      EXPECT_LE(job.plan().peak.host, host_memory);
      EXPECT_TRUE(host_memory < kGiB || job.plan().passes.size() == 1);
    }
  }
}

REFOCAL_ON_EACH_BACKEND(StorageChunks);

}  // namespace
}  // namespace refocal::test
