#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

class UserKernel : public StageTest {
 protected:
  /// `body` runs for each `point`.
  std::string table(const std::string& body, const std::string& keys = "") {
    folder_.write("my kernel.cu", text("#include \"refocal.cuh\"\n__global__ void mine(refocal::Chunk chunk) {{\n"
                                       "for (const refocal::Point point : chunk) {{ {} }}\n}}\n",
                                       body));
    return text("[[stage]]\ntype = 'cuda'\nsource = '{}'\nentry = 'mine'\n{}\n", (folder_ / "my kernel.cu").string(),
                keys);
  }

  TemporaryFolder folder_;
  Array input_ = Array::random({{3, 20, 31}, kFloat32}, random_);
};

class OnTheGpu : public UserKernel {};

TEST_P(UserKernel, ShowsTheCompilersMessages) {
  if (!kBuiltWithCuda) GTEST_SKIP() << "built without CUDA";
  if (kOnWindows && GetParam() == Backend::cpu) GTEST_SKIP() << "the tests under wine have no NVRTC";
  EXPECT_TRUE(fails_with<CompilerError>(R"(my kernel.cu(3): error: identifier "oops" is undefined)",
                                        [&] { run(table("point.out() = oops;"), input_); }));
  std::string toml = table("point.out() = 0;");
  toml.replace(toml.find("'mine'"), 6, "'yours'");
  EXPECT_TRUE(fails_with<CompilerError>("yours", [&] { run(toml, input_); }));
}

TEST_P(UserKernel, IsRefusedWithTheCause) {
  EXPECT_TRUE(fails_with("at least 4 axes", [&] { run(table("", "halo = [1, 1, 1, 1]"), input_); }));
  EXPECT_TRUE(fails_with("halo must be", [&] { run(table("", "halo = -1"), input_); }));
  EXPECT_TRUE(fails_with("a; b", [&] { run(table("", "parameters = { 'a; b' = 1 }"), input_); }));
  EXPECT_TRUE(fails_with("no.cu: No such", [&] { run("[[stage]]\ntype='cuda'\nsource='no.cu'\nentry='f'", input_); }));
}

TEST_P(OnTheGpu, SeesItsHaloWhateverTheChunks) {
  const Array taps{{{3, 5}, kFloat64}, {2, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, -3, 0}};
  const char* const body =
      "point.out() = chunk.parameters.w[0] * point.in(-1, -2) + point.in() + chunk.parameters.w[1] * point.in(1, 1);";
  for (const char* boundary : {"zero", "replicate", "symmetric", "reflect", "circular"}) {
    const std::string toml =
        table(body, text("halo = [1, 2]\nparameters = {{ w = [2, -3] }}\nboundary='{}'", boundary));
    const Array input = Array::random({input_.spec.shape, kFloat64}, random_);
    for (const Index chunk : {Index{100}, Index{1000}, kMiB}) {
      EXPECT_TRUE(
          matches(run(toml, input, {.chunk_bytes = chunk}), reference::convolve(input, {taps, "same", boundary, true})))
          << boundary << ", chunks of " << chunk;
    }
  }
}

TEST_P(OnTheGpu, KnowsItsPlaceInComplexData) {
  const Array input = Array::random({input_.spec.shape, kComplex64}, random_);
  Array expected = input;
  for_each_position(whole(input.spec.shape), [&](const Shape& at) {
    expected.at(at) = {expected.at(at).imag(), static_cast<double>(at[0] * 31 + at[2])};
  });
  const char* const body = "point.out() = {point.in().y, float(point.index(0) * chunk.extent[2] + point.index(-1))};";
  EXPECT_TRUE(matches(run(table(body), input, {.chunk_bytes = 100}), expected));
}

TEST_P(OnTheGpu, FailsIfItReadsBeyondItsHalo) {
  EXPECT_TRUE(fails_with<RunError>("read beyond its halo",
                                   [&] { run(table("point.out() = point.in(2, 0);", "halo = 1"), input_); }));
  EXPECT_TRUE(matches(run(table("point.out() = point.in();"), input_), input_));
}

TEST_P(OnTheGpu, TheExampleMendsAHotPixel) {
  Array image{{{8, 9}, kFloat32}, std::vector<Number>(72, 1)};
  image.at({5, 5}) = 1.25;
  const Array expected = image;
  image.at({0, 3}) = 100;
  EXPECT_TRUE(matches(run("[[stage]]\ntype = 'cuda'\nsource = 'data/despeckle.cu'\nentry = 'despeckle'\nhalo = 1\n"
                          "boundary = 'symmetric'\nparameters = { threshold = 0.5 }",
                          image),
                      expected));
}

REFOCAL_ON_EACH_BACKEND(UserKernel);
INSTANTIATE_TEST_SUITE_P(, OnTheGpu, testing::Values(Backend::cuda), OnEachBackend::name);

}  // namespace
}  // namespace refocal::test
