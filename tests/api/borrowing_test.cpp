// What a pipeline copies and what it borrows, and outputs that would overwrite it.

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "refocal/refocal.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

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
  const TemporaryFolder folder;
  folder.write("file", std::string(2 * kLength * sizeof(float), '\0'));
  const Buffer first = map_file(folder / "file");
  const Buffer second = map_file(folder / "file");
  const refocal_array input = view(first.as<float>(), {kLength});
  Job job = Context().prepare(adding_on_cpu().set("b", 1), input);
  EXPECT_THROW(job.run(input, view(second.as<float>() + kLength - 1, {kLength})), Error);
  // Windows does not tell which part of a file a mapping shows, so there the other half must be in the same one.
  job.run(input, view((kOnWindows ? first : second).as<float>() + kLength, {kLength}));
  EXPECT_EQ(first.as<float>()[kLength], 1);
}

}  // namespace
}  // namespace refocal::test
