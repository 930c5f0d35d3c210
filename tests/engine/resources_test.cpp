// Scratch files, disk space and the memory that is free.

#include "engine/core_share.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/chunked_file.hpp"
#include "engine/runtime/disk_space.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

namespace fs = std::filesystem;

TEST(ChunkedFile, GivesBackAnyRegionWhateverItsTiles) {
  const TemporaryFolder folder;
  CallingThread thread;
  for (Index seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Shape shape{random.between(1, 6), random.between(1, 60), random.between(1, 40)};
    const auto up_to = [&](Shape most) {
      for (Index& extent : most) extent = random.between(1, extent);
      return most;
    };
    const Array array = Array::random({shape, kFloat32}, random);
    const std::vector<std::byte> stored = array.bytes();
    const ChunkedFile storage_chunks(
        array.spec, std::make_shared<platform::File>(platform::File::scratch(folder.path(), array.spec.bytes())),
        up_to(shape), up_to(shape));
    storage_chunks.write({stored.data(), whole(shape)});
    Region part = whole(up_to(shape));
    for (std::size_t axis = 0; axis < 3; ++axis) part[axis].begin = random.between(0, shape[axis] - part[axis].size);
    std::vector<std::byte> found(stored.size());
    std::vector<std::byte> expected(stored.size());
    storage_chunks.read(part, {found.data(), whole(shape)}, thread);
    MemorySource(array.spec, stored.data()).read(part, {expected.data(), whole(shape)}, thread);
    EXPECT_TRUE(found == expected) << seed;
  }
}

TEST(DiskSpace, AddsUpWhatSharesADisk) {
  const TemporaryFolder folder;
  const Index most = static_cast<Index>(fs::space(folder.path()).available) / 4 * 3;
  EXPECT_NO_THROW(require_disk_space({{"the result", folder.path(), most}}));
  EXPECT_TRUE(fails_with("for the result and", [&] {
    require_disk_space({{"the result", folder.path(), most}, {"scratch files", folder.path(), most}});
  }));
}

TEST(CoreShare, DividesEachCoreAmongThoseThatMayRunOnIt) {
  const auto first_share = [](const std::vector<platform::CoreSet>& masks) { return share_of_cores(masks[0], masks); };
  EXPECT_EQ(first_share({0xFF, 0xFF, 0xFF, 0xFF}), 2);
  EXPECT_EQ(first_share({0x3F, 0x3F, 0x3F}), 2);
  EXPECT_EQ(first_share({0x0F, 0xF0}), 4);
  EXPECT_EQ(first_share({0x0F, 0xF0, 0x0F, 0xF0}), 2);
  EXPECT_EQ(first_share({0x01, 0x01}), 1);
}

class AvailableMemory : public testing::Test {
 protected:
  AvailableMemory() { write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n"); }

  void SetUp() override {
    if (kOnWindows) GTEST_SKIP() << "Windows has no control groups";
  }

  void write(const fs::path& file, const std::string& content) {
    create_directories(root_.path() / file.parent_path());
    root_.write(file.string(), content);
  }
  Index available() { return platform::available_memory(root_.path()); }

  TemporaryFolder root_;
};

TEST_F(AvailableMemory, IsTheLeastThatAnyGroupAboveTheProcessHasLeft) {
  EXPECT_EQ(available(), 8000 * kKiB);
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(available(), 8000 * kKiB);
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  write("sys/fs/cgroup/job/memory.current", "3000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 1000\ninactive_file 700\nactive_file 300\n");
  EXPECT_EQ(available(), 3000);
  write("sys/fs/cgroup/job/step/memory.high", "2500\n");
  EXPECT_EQ(available(), 2500);
}

TEST_F(AvailableMemory, HeedsTheOlderKindOfGroup) {
  write("proc/self/cgroup", "4:cpu,cpuacct:/\n3:memory:/slurm/job_7\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4096\n");
  write("sys/fs/cgroup/memory/slurm/job_7/memory.usage_in_bytes", "2000\n");
  write("sys/fs/cgroup/memory/slurm/job_7/memory.stat", "inactive_file 1\ntotal_inactive_file 904\n");
  EXPECT_EQ(available(), 3000);
}

}  // namespace
}  // namespace refocal::test
