// What a pipeline copies and what it borrows, and outputs that would overwrite it.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "refocal/refocal.hpp"

namespace refocal::test {
namespace {

Pipeline adding_on_cpu() {
  Pipeline pipeline;
  pipeline.set("device", "cpu").add_stage("map").set("expr", "x + b");
  return pipeline;
}

float last_of_run_on_zeros(const Pipeline& pipeline, int64_t length) {
  const std::vector<float> zeros(length);
  std::vector<float> sums(length);
  const refocal_array input = view(zeros.data(), {length});
  Context().prepare(pipeline, input).run(input, view(sums.data(), {length}));
  return sums.back();
}

TEST(Borrowing, SetCopiesAndLendDoesNotAtAnySize) {
  for (const int64_t length : {1, 256, 257}) {
    std::vector<float> offsets(length, 1);
    Pipeline copying = adding_on_cpu();
    Pipeline borrowing = adding_on_cpu();
    copying.set("b", view(offsets.data(), {length}));
    borrowing.lend("b", view(offsets.data(), {length}));
    std::ranges::fill(offsets, 5);
    EXPECT_EQ(last_of_run_on_zeros(copying, length), 1) << length;
    EXPECT_EQ(last_of_run_on_zeros(borrowing, length), 5) << length;
  }
}

TEST(Borrowing, ASecondMappingOfTheInputIsRefused) {
  constexpr int64_t kLength = 4096;
  static constexpr std::size_t kBytes = 2 * kLength * sizeof(float);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  ASSERT_EQ(ftruncate(fileno(file.get()), kBytes), 0);
  const auto map_file = [&] {
    void* const start = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file.get()), 0);
    return std::shared_ptr<float>(static_cast<float*>(start), [](float* mapped) { munmap(mapped, kBytes); });
  };
  const std::shared_ptr<float> first = map_file();
  const std::shared_ptr<float> second = map_file();
  const refocal_array input = view(first.get(), {kLength});
  Job job = Context().prepare(adding_on_cpu().set("b", 1), input);
  EXPECT_THROW(job.run(input, view(second.get() + kLength - 1, {kLength})), Error);
  job.run(input, view(second.get() + kLength, {kLength}));
  EXPECT_EQ(first.get()[kLength], 1);
}

}  // namespace
}  // namespace refocal::test
