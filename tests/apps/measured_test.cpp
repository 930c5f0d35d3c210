// Real scans, which are not part of the repository. REFOCAL_SAMPLES names the folder that holds measured/.

#include <cstdlib>

#include "tests/apps/command.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/hdf5_files.hpp"

namespace refocal::test {
namespace {

class Measured : public OnEachBackend {
 protected:
  void SetUp() override {
    const char* const samples = std::getenv("REFOCAL_SAMPLES");
    if (samples == nullptr) GTEST_SKIP() << "REFOCAL_SAMPLES is not set";
    scans_ = std::filesystem::absolute(samples) / "measured";
    OnEachBackend::SetUp();
  }

  Array run(const std::string& scan, const Words& more = {}) {
    Words arguments{"run",
                    scans_ / scan / "pipeline.toml",
                    scans_ / scan / "scan.h5",
                    "out.h5",
                    "--force",
                    "--device",
                    name_of(GetParam())};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Ending ending = run_refocal(arguments, folder_.path());
    EXPECT_EQ(ending.status, 0) << ending.err;
    return read_array(folder_ / "out.h5");
  }

  TemporaryFolder folder_;
  std::filesystem::path scans_;
};

TEST_P(Measured, CellMatchesItsKnownField) {
  Array field = run("cell");
  EXPECT_LE(relative_error(field, read_array(scans_ / "cell/expected.h5")), 1e-5);
  EXPECT_LE(std::abs(field.at({10, 10}) - Number(1.04496, -0.02066)), 1e-5);
}

TEST_P(Measured, UsafIsSharpestAtItsKnownDistance) {
  const Array stack = run("usaf", {"--set", "stage.1.distance=[-0.039, -0.029, -0.019]"});
  const std::size_t plane = stack.values.size() / 3;
  std::array<double, 3> squared_gradient{};
  for (std::size_t i = 1; i < stack.values.size(); ++i) {
    squared_gradient.at(i / plane) += std::pow(std::abs(stack.values[i]) - std::abs(stack.values[i - 1]), 2);
  }
  EXPECT_GT(squared_gradient[1], std::max(squared_gradient[0], squared_gradient[2]));
}

TEST_P(Measured, UsafInSingleMatchesAnotherMethodInDouble) {
  EXPECT_LE(relative_error(run("usaf"), run("usaf", {"--precision", "double", "--set", "stage.0.method=fft"})), 1e-5);
}

REFOCAL_ON_EACH_BACKEND(Measured);

}  // namespace
}  // namespace refocal::test
