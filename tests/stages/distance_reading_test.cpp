#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

std::string focus_with(const std::string& keys, const std::string& pad = "none") {
  return text(
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 5e-7\nspacing = 2e-6\npad = '{}'\n{}\n",
      pad, keys);
}

/// Searches the frames that `index` selects, and takes all frames to `distance`.
std::string focus_by_reference(const std::string& index, const std::string& distance, const std::string& pad = "none") {
  return text("[[stage]]\ntype = 'select'\nindex = '{}'\n", index) +
         focus_with("name = 'reference'\ndistance = 'auto'\nsearch = [2e-5, 3e-4]", pad) +
         focus_with(text("input = 'input'\ndistance = '{}'", distance), pad);
}

class DistanceReadings : public StageTest {
 protected:
  /// Of frames 2 x 3 x 12 x 20. `which` gives the place in the reading of each frame's distance.
  void expect_frames_at(const std::string& index, const std::vector<std::size_t>& which) {
    const Array frames = Array::random({{2, 3, 12, 20}, kComplex128}, random_);
    const std::string toml = focus_by_reference(index, "reference.distance");
    const std::vector<Array> results = run_however_cut(toml, frames);
    const std::vector<double> found = readings_.front().values;
    Array expected{frames.spec};
    for (std::size_t frame = 0; frame < which.size(); ++frame) {
      const Array all = run(focus_with(text("distance = {}", found.at(which[frame]))), frames);
      const auto first = all.values.begin() + static_cast<Index>(frame) * 12 * 20;
      expected.values.insert(expected.values.end(), first, first + Index{12} * 20);
    }
    for (const Array& result : results) EXPECT_TRUE(matches(result, expected)) << index;
  }
};

TEST_P(DistanceReadings, ServeEachFrameOrSeveralOrAll) {
  expect_frames_at("[...]", {0, 1, 2, 3, 4, 5});
  expect_frames_at("[1]", {0, 1, 2, 0, 1, 2});
  expect_frames_at("[:, 2:3]", {0, 0, 0, 1, 1, 1});
  expect_frames_at("[0:1, 0:1]", {0, 0, 0, 0, 0, 0});
  expect_frames_at("[1, 1]", {0, 0, 0, 0, 0, 0});
}

TEST_P(DistanceReadings, GiveWhatAutofocusDoesWithEveryPadding) {
  const Array frames = Array::random({{3, 12, 20}, kComplex128}, random_);
  for (const std::string pad : {"auto", "zero", "replicate"}) {
    const Array searched = run(focus_with("distance = 'auto'\nsearch = [2e-5, 3e-4]", pad), frames);
    EXPECT_TRUE(matches(run(focus_by_reference("[...]", "reference.distance", pad), frames), searched)) << pad;
  }
}

REFOCAL_ON_EACH_BACKEND(DistanceReadings);

TEST(DistanceReading, IsRefusedWithTheCause) {
  NoArrays none;
  const std::vector<std::pair<std::string, std::string>> cases{
      {focus_by_reference("[0:2]", "reference.distance"), "has the distances of 2 frames, but this stage has 3"},
      {focus_by_reference("[0]", "reference.scores"), "must be the distance that an earlier stage finds"},
      {focus_by_reference("[0]", "reference.carrier"), R"(reference has no measurement "carrier")"},
      {focus_by_reference("[0]", "refrence.distance"), R"(no earlier stage is named "refrence")"},
      {focus_with("name = 'a'\ndistance = 1e-4") + focus_with("distance = 'a.distance'"),
       "only where it finds a value"},
  };
  for (const auto& entry : cases)
    EXPECT_TRUE(fails_with(entry.second, [&] { lower(entry.first, {{3, 12, 20}, kFloat32}, none); }));
}

}  // namespace
}  // namespace refocal::test
