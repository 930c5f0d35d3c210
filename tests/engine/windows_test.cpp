// What only Windows has: drives, servers, reserved names, and files that cannot be replaced while they are open.

#include <fstream>
#include <thread>

#include "engine/platform/file.hpp"
#include "engine/platform/names.hpp"
#include "engine/platform/paths.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

using namespace platform;

// These work on the text alone, and ask no server.
TEST(WindowsPaths, KeepTheirServer) {
  const std::string scan = R"(\\lab\scans\day 1\a.h5)";
  EXPECT_EQ(root_of(scan).string(), R"(\\lab\scans\)");
  EXPECT_EQ(root_of("//lab/scans").string(), "//lab/scans");
  EXPECT_EQ(below_root(scan).string(), R"(day 1\a.h5)");
  EXPECT_EQ(absolute_path(scan).string(), scan);
  EXPECT_EQ(named_in(R"(C:\jobs)", scan).string(), scan);
  EXPECT_EQ(named_in(R"(\\lab\scans\jobs)", R"(\day 1\a.h5)").string(), scan);
  EXPECT_EQ(normal_path(R"(\\lab\scans\..\jobs\..\day 1\.\a.h5)").string(), scan);
}

TEST(WindowsPaths, KeepTheirDrive) {
  EXPECT_EQ(root_of(R"(D:\scans)").string(), R"(D:\)");
  EXPECT_TRUE(root_of("D:scans").empty());
  EXPECT_TRUE(root_of(R"(\scans)").empty());
  EXPECT_EQ(named_in(R"(C:\jobs)", "D:/scans").string(), "D:/scans");
  EXPECT_EQ(relative_path(R"(Y:\scans\a.h5)", R"(X:\jobs)").string(), R"(Y:\scans\a.h5)");
  const std::filesystem::path current = std::filesystem::current_path();
  EXPECT_EQ(absolute_path(current.root_name().string() + "a.h5"), current / "a.h5");
}

TEST(WindowsPaths, AreFoundWhateverTheirCase) {
  const TemporaryFolder folder;
  folder.write("Scan.h5", "");
  EXPECT_EQ(facts_of(folder / "SCAN.H5").number, facts_of(folder / "Scan.h5").number);
  EXPECT_EQ(comparable_name("Scan é.h5"), comparable_name("sCAN É.H5"));
  EXPECT_EQ(real_path(folder / "SCAN.H5").filename(), "Scan.h5");
}

TEST(WindowsFiles, CannotHaveEveryName) {
  const TemporaryFolder folder;
  EXPECT_EQ(obstacle_to_writing(folder / "结果 1.h5"), "");
  EXPECT_TRUE(mentions(obstacle_to_writing(folder / "12:30.npy"), "may have none of"));
  EXPECT_TRUE(mentions(obstacle_to_writing(folder / "out."), "may not end in"));
  EXPECT_TRUE(mentions(obstacle_to_writing(folder / "nul"), "name of a device"));
}

TEST(WindowsFiles, AreNotReplacedWhileAnotherProgramHoldsThem) {
  const TemporaryFolder folder;
  folder.write("old", "old");
  folder.write("new", "new");
  std::ifstream viewer(folder / "old");
  EXPECT_TRUE(mentions(obstacle_to_writing(folder / "old"), "another program has it open"));
  const std::jthread closing([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    viewer.close();
  });
  rename_path(folder / "new", folder / "old");
  EXPECT_EQ(folder.read("old"), "new");
}

}  // namespace
}  // namespace refocal::test
