// What engine/platform promises on every system.

#include "engine/platform/platform.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>

#include "engine/core/clock.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/folders.hpp"
#include "engine/platform/mappings.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/process.hpp"
#include "engine/platform/wakeup.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

namespace fs = std::filesystem;
using platform::File;

std::vector<std::byte> counting_bytes(std::size_t count) {
  std::vector<std::byte> bytes(count);
  for (std::size_t i = 0; i < count; ++i) bytes[i] = static_cast<std::byte>(i + i / 251);
  return bytes;
}

std::unique_ptr<platform::Child> start_helper(
    const std::vector<std::string>& words, std::function<void()> poll = [] {}) {
  const std::optional<fs::path> helper =
      platform::find_program("platform_helper", {platform::own_binary().parent_path()});
  return platform::start(helper.value_or("platform_helper"), words, std::move(poll));
}

std::string output_of(platform::Child& child, std::size_t max_bytes) {
  std::string bytes(max_bytes, '\0');
  bytes.resize(child.read(as_writable_bytes(std::span(bytes))));
  return bytes;
}

class Platform : public testing::Test {
 protected:
  static constexpr const char* kName = "扫描 1 é.h5";
  TemporaryFolder folder_;
};

TEST_F(Platform, AFileKeepsPiecesOfAnyLengthPastFourGiB) {
  constexpr Index kStart = 5 * kGiB + 3;
  const std::vector<std::byte> bytes = counting_bytes(3 * kMiB);
  const auto cut = []<class Byte>(std::span<Byte> all, std::vector<std::size_t> lengths) {
    std::vector<std::span<Byte>> pieces;
    for (std::size_t i = 0; !all.empty(); ++i, all = all.subspan(pieces.back().size()))
      pieces.push_back(all.first(std::min(all.size(), lengths[i % lengths.size()])));
    return pieces;
  };
  File file = File::sized(folder_ / kName, "it", 6 * kGiB);
  file.write(kStart, cut(std::span(bytes), {1, 0, 700, 100'000, 5}));
  file.sync();
  file.close();
  std::vector<std::byte> found(bytes.size());
  File::to_read(folder_ / kName).read(kStart, cut(std::span(found), {1000}));
  EXPECT_TRUE(found == bytes);
  EXPECT_EQ(folder_.names(), std::set<std::string>{kName});
  EXPECT_LT(platform::facts_of(folder_ / kName).bytes_on_disk, 64 * kMiB);
  EXPECT_TRUE(fails_with<RunError>("ends too early",
                                   [&] { File::to_read(folder_ / kName).read(6 * kGiB - 1, found.data(), 2); }));
}

TEST_F(Platform, ThreadsShareAScratchFileThatLeavesNothing) {
  constexpr Index kThreads = 4;
  constexpr Index kBlock = 1000;
  const std::vector<std::byte> bytes = counting_bytes(400 * kBlock);
  std::vector<std::byte> found(bytes.size());
  {
    const File file = File::scratch(folder_.path(), std::ssize(bytes));
    std::vector<std::jthread> threads;
    for (Index first = 0; first < kThreads; ++first) {
      threads.emplace_back([&, first] {
        for (Index at = first * kBlock; at < std::ssize(bytes); at += kThreads * kBlock) {
          file.write(at, &bytes[at], kBlock);
          file.read(at, &found[at], kBlock);
        }
      });
    }
  }
  EXPECT_TRUE(found == bytes);
  EXPECT_TRUE(folder_.names().empty());
}

TEST_F(Platform, PathsMayBeLong) {
  fs::path deep = folder_ / "top";
  for (int level = 0; level < 5; ++level) deep /= std::string(100, 'a');
  create_directories(deep);
  File::sized(deep / "first", "it", 3).close();
  platform::rename_path(deep / "first", deep / kName);
  platform::sync_tree(folder_ / "top");
  const std::vector<fs::path> listed{fs::directory_iterator(deep), fs::directory_iterator()};
  EXPECT_EQ(listed, std::vector{deep / kName});
  EXPECT_EQ(File::to_read(platform::real_path(deep / "." / kName)).size(), 3);
  platform::remove_tree(folder_ / "top");
  EXPECT_TRUE(folder_.names().empty());
}

TEST_F(Platform, ARenameKeepsTheFileAndReplacesOnlyIfAsked) {
  folder_.write("new", "new");
  folder_.write(kName, "old");
  const std::uint64_t number = platform::facts_of(folder_ / "new").number;
  EXPECT_NE(number, platform::facts_of(folder_ / kName).number);
  EXPECT_FALSE(platform::rename_if_absent(folder_ / "new", folder_ / kName));
  EXPECT_EQ(folder_.read(kName), "old");
  platform::rename_path(folder_ / "new", folder_ / kName);
  EXPECT_EQ(folder_.read(kName), "new");
  EXPECT_EQ(platform::facts_of(folder_ / kName).number, number);
}

TEST_F(Platform, AFolderReplacesNeitherAFileNorAFolderWithFiles) {
  for (const char* name : {"first", "second"}) create_directory(folder_ / name);
  folder_.write("second/file", "kept");
  EXPECT_TRUE(platform::try_rename(folder_ / "first", folder_ / "second"));
  EXPECT_TRUE(platform::try_rename(folder_ / "first", folder_ / "second/file"));
  EXPECT_EQ(folder_.read("second/file"), "kept");
}

TEST_F(Platform, PathsAreTidiedAndRelated) {
  create_directories(folder_ / "a/b");
  EXPECT_EQ(platform::real_path(folder_ / "a/b/../new/name"), platform::real_path(folder_ / "a") / "new/name");
  EXPECT_EQ(platform::relative_path(folder_ / "c/d", folder_ / "a/b").string(), "../../c/d");
  EXPECT_EQ(platform::normal_path(folder_ / "a/./../c"), folder_ / "c");
  EXPECT_EQ(platform::named_in("elsewhere", folder_ / "c"), folder_ / "c");
  EXPECT_TRUE(platform::absolute_path("scan.h5:/a/../b.").string().ends_with("scan.h5:/a/../b."));
}

TEST_F(Platform, ALockKeepsOthersOutUntilItsHolderIsKilled) {
  const fs::path file = folder_ / kName / "lock";
  auto holder = start_helper({"lock", file.string()});
  ASSERT_EQ(output_of(*holder, 1), "y");
  EXPECT_FALSE(platform::Lock::try_take(file));
  holder.reset();
  std::optional<platform::Lock> lock = platform::Lock::try_take(file);
  ASSERT_TRUE(lock);
  EXPECT_EQ(output_of(*start_helper({"lock", file.string()}), 1), "n");
  fs::remove(file);
  lock.reset();
  EXPECT_TRUE(fs::remove(file.parent_path()));
}

TEST_F(Platform, AChildGetsItsArgumentsAsText) {
  const std::vector<std::string> words{"",       kName,     "a \"b\" c", "ends in \\", "\\\\server\\\"\\\\\"",
                                       "%PATH%", "& | > ^", "*",         "\t'\n",      "＂ wide quote ＂"};
  std::vector<std::string> all{"echo"};
  std::string expected;
  for (const std::string& word : words) expected += all.emplace_back(word) + '\0';
  const auto child = start_helper(all);
  EXPECT_EQ(output_of(*child, 1000), expected);
  EXPECT_EQ(child->wait().status, 0);
}

TEST_F(Platform, AChildsStreamsPassEveryByte) {
  const std::vector<std::byte> bytes = counting_bytes(5 * kMiB);
  const auto child = start_helper({"copy", std::to_string(bytes.size())});
  ASSERT_TRUE(child->write(bytes));
  const std::string copy = output_of(*child, bytes.size() + 1);
  EXPECT_TRUE(std::ranges::equal(as_bytes(std::span(copy)), bytes));
}

TEST_F(Platform, AChildThatFailsTellsWhyAndTakesNoMore) {
  const auto child = start_helper({"unknown"});
  EXPECT_EQ(output_of(*child, 1), "");
  EXPECT_FALSE(child->write(counting_bytes(5 * kMiB)));
  const platform::Child::Ending ending = child->wait();
  EXPECT_EQ(ending.status, 3);
  EXPECT_EQ(ending.errors, "no such task\n");
  EXPECT_TRUE(fails_with<RunError>("cannot start", [&] { platform::start(folder_ / kName, {}, [] {}); }));
}

TEST_F(Platform, AWaitForAChildCanBeStoppedAndTheChildTidiesUp) {
  bool stops = false;
  int polls = 0;
  auto child = start_helper({"tidy", (folder_ / kName).string()}, [&] {
    if (stops && ++polls == 3) throw Interrupted();
  });
  ASSERT_EQ(output_of(*child, 1), "y");
  stops = true;
  EXPECT_THROW(output_of(*child, 1), Interrupted);
  child.reset();
  EXPECT_EQ(folder_.read(kName), "tidied\n");
}

TEST_F(Platform, MappingsOfAFileAreKnown) {
  constexpr Index kBytes = 64 * kKiB;
  for (const char* name : {kName, "other"}) File::sized(folder_ / name, "it", kBytes).close();
  const Buffer first = map_file(folder_ / kName);
  const Buffer second = map_file(folder_ / kName);
  const Buffer other = map_file(folder_ / "other");
  const Buffer own = platform::allocate_pages(kBytes);
  const auto all_of = [](const Buffer& buffer) { return std::span(buffer.data(), buffer.bytes()); };
  EXPECT_TRUE(platform::writes_through_to(all_of(first), all_of(second)));
  EXPECT_FALSE(platform::writes_through_to(all_of(first), all_of(other)));
  EXPECT_FALSE(platform::writes_through_to(all_of(first).first(100), all_of(first).last(100)));
  EXPECT_FALSE(platform::writes_through_to(all_of(own), all_of(first)));
  const std::uint64_t number = platform::facts_of(folder_ / kName).number;
  EXPECT_EQ(platform::files_written_through(all_of(first)), std::set{number});
  EXPECT_TRUE(platform::files_mapped_for_writing().contains(number));
}

TEST_F(Platform, AWakeupEndsAWaitOnce) {
  using namespace std::chrono_literals;
  const std::unique_ptr<platform::Wakeup> wakeup = platform::make_wakeup();
  const auto seconds_in_wait = [&](std::chrono::microseconds timeout) {
    const double start = now();
    wakeup->wait(timeout);
    return now() - start;
  };
  wakeup->signal();
  EXPECT_LT(seconds_in_wait(60s), 30);
  EXPECT_GT(seconds_in_wait(30ms), 0.02);
  EXPECT_GT(seconds_in_wait(100us), 50e-6);
}

TEST_F(Platform, ThreadsThatEndAtOnceCanBeJoined) {
  for (int round = 0; round < 2000; ++round)
    ASSERT_EQ(std::async(std::launch::async, [&] { return round; }).get(), round);
}

TEST_F(Platform, AThreadsOwnObjectsEndWithIt) {
  const auto shared = std::make_shared<int>();
  std::thread([&] {
    thread_local const std::shared_ptr<int> first = shared;
    thread_local const std::shared_ptr<int> second = shared;
    EXPECT_EQ(shared.use_count(), 3);
  }).join();
  EXPECT_EQ(shared.use_count(), 1);
}

TEST_F(Platform, ACallOnceThatThrowsIsTriedAgain) {
  std::once_flag flag;
  int calls = 0;
  EXPECT_THROW(std::call_once(flag, [] { throw Interrupted(); }), Interrupted);
  for (int round = 0; round < 2; ++round) std::call_once(flag, [&] { ++calls; });
  EXPECT_EQ(calls, 1);
}

TEST_F(Platform, TheMachineIsDescribed) {
  EXPECT_GT(platform::available_memory(), kMiB);
  EXPECT_FALSE(platform::boot_id().empty());
  EXPECT_EQ(platform::boot_id(), platform::boot_id());
  EXPECT_GT(platform::free_space(folder_.path()).value_or(0), 0);
  EXPECT_TRUE(fails_with<RunError>("no-such-library", [] { platform::Library("no-such-library"); }));
}

}  // namespace
}  // namespace refocal::test
