#include <nlohmann/json.hpp>

#include <csignal>
#include <thread>

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/checkpoint/format_1.hpp"
#include "io/checkpoint/journal.hpp"
#include "tests/apps/command.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/hdf5_files.hpp"
#include "tests/support/system.hpp"

namespace refocal::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

/// Several passes, among them a sum, with scratch files between them and hundreds of chunks in each.
constexpr const char* kPasses = R"(
engine = { memory = "96KiB", host_memory = "256KiB", threads = 2 }
stage = [
  { type = "demean", axes = [0] },
  { type = "convolve", kernel = "kernel.h5" },
  { type = "focus", method = "angular-spectrum", wavelength = 5e-7, spacing = 1e-6, distance = 1e-5 },
  { type = "rescale", per = "all" },
]
)";

class Desk {
 protected:
  Desk() {
    add_array(folder_ / "in.h5", "data", Array::random({{32, 128, 160}, kComplex64}, random_));
    add_array(folder_ / "kernel.h5", "data", {{{2, 3}, kFloat32}, {1, -2, 3, 5, 0, 4}});
    folder_.write("p.toml", kPasses);
  }

  [[nodiscard]] Words words(const Words& more, const std::string& output = "out.h5") const {
    Words all{refocal_path(), "run", "p.toml", "in.h5", output, "--device", device_, "--checkpoint", "0.002"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  Ending run(const Words& more) { return Child(words(more), folder_.path()).wait(); }

  /// Returns once the child has done this share of the chunks that were left to it.
  static void await(const Child& child, double share) {
    for (const double start = now(); now() < start + 60; std::this_thread::sleep_for(std::chrono::microseconds(500))) {
      std::istringstream lines(child.output());
      for (double done = 0, chunks = 0; lines >> done >> chunks && lines.get() == '\n';) {
        if (done >= share * chunks) return;
      }
    }
    FAIL() << "the run makes no progress";
  }

  Ending stop(double share, int signal, Words more = {}) {
    more.emplace_back("--progress-lines");
    Child child(words(more), folder_.path());
    await(child, share);
    child.send(signal);
    return child.wait();
  }

  /// Bit for bit that of an unbroken run.
  void expect_result() {
    if (unbroken_.empty()) {
      const TemporaryFolder other;
      ASSERT_EQ(Child(words({}, (other / "out.h5").string()), folder_.path()).wait().status, 0);
      unbroken_ = read_array(other / "out.h5").values;
    }
    EXPECT_TRUE(read_array(folder_ / "out.h5").values == unbroken_);
  }

  /// Returns how many chunks it was spared.
  Index finish(Words more = {}, const std::string& notice = "") {
    more.insert(more.end(), {"--resume", "--json"});
    const Ending ending = run(more);
    EXPECT_EQ(ending.status, 0) << ending.err;
    EXPECT_TRUE(notice.empty() ? ending.err.empty() : bool{mentions(ending.err, notice)}) << ending.err;
    expect_result();
    EXPECT_EQ(folder_.names(), (Names{"in.h5", "kernel.h5", "out.h5", "p.toml"}));
    return nlohmann::json::parse(ending.out)["resumed_chunks"];
  }

  void expect_refusal(const Words& more, const std::string& cause) {
    const Ending ending = run(more);
    EXPECT_EQ(ending.status, 2);
    EXPECT_TRUE(mentions(ending.err, cause));
  }

  void edit_journal(const std::function<void(Journal&)>& edit) {
    for (const char* name : kJournals) {
      std::optional<Journal> journal = decode_journal(folder_.read(name));
      REFOCAL_CHECK(journal.has_value());
      edit(*journal);
      folder_.write(name, encode(*journal));
    }
  }

  static constexpr std::array kJournals{"out.h5.unfinished/refocal-journal-0", "out.h5.unfinished/refocal-journal-1"};
  TemporaryFolder folder_;
  Random random_{1};
  std::string device_ = "cpu";
  std::vector<Number> unbroken_;
};

class Resume : public testing::Test, protected Desk {};

class Stopped : public OnEachBackend, protected Desk {
 protected:
  Stopped() { device_ = name_of(GetParam()); }
};

TEST_P(Stopped, ARunGoesOnAfterEachKindOfSignal) {
  const Ending first = stop(0.2, SIGINT);
  EXPECT_EQ(first.status, 130);
  EXPECT_TRUE(mentions(first.err, "chunks are saved, and --resume goes on"));
  EXPECT_EQ(stop(0.3, SIGTERM, {"--resume"}).status, 130);
  EXPECT_EQ(stop(0.4, SIGKILL, {"--resume"}).status, -SIGKILL);
  EXPECT_FALSE(exists(folder_ / "out.h5"));
  EXPECT_GT(finish({"--memory", "1GiB", "--host-memory", "1GiB", "--streams", "1"}), 0);
  EXPECT_TRUE(mentions(run({"--resume"}).out, "complete already"));
}

TEST_P(Stopped, NoKillLeavesAWrongFileUnderTheOutputsName) {
  const char* const asked = std::getenv("REFOCAL_KILLS");  // NOLINT(concurrency-mt-unsafe): one thread.
  const double start = now();
  ASSERT_EQ(run({}).status, 0);
  const auto microseconds = static_cast<Index>(1e6 * (now() - start));
  Index spared = 0;
  for (Index kills = asked != nullptr ? std::stol(asked) : 12; kills > 0;) {
    fs::remove(folder_ / "out.h5");
    for (Index in_a_row = random_.between(1, 3); in_a_row > 0 && kills > 0; --in_a_row) {
      Child child(words({"--resume"}), folder_.path());
      std::this_thread::sleep_for(std::chrono::microseconds(random_.between(0, microseconds)));
      child.send(SIGKILL);
      const Ending ending = child.wait();
      ASSERT_LE(ending.status, 0) << ending.err;
      if (ending.status == -SIGKILL) --kills;
      if (exists(folder_ / "out.h5")) expect_result();
    }
    spared += finish();
  }
  EXPECT_GT(spared, 0);
}

REFOCAL_ON_EACH_BACKEND(Stopped);

TEST_F(Resume, GoesOnAfterAWriteHasFailed) {
  if (kOnWindows) GTEST_SKIP() << "Windows has no such limit to set";
  stop(0.5, SIGINT);
  Words limited = words({"--resume"});
  limited.insert(limited.begin(), {"prlimit", "--fsize=500000"});
  const Ending ending = Child(limited, folder_.path()).wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_TRUE(mentions(ending.err, "File too large"));
  EXPECT_EQ(std::ranges::count(ending.err, '\n'), 1);
  EXPECT_GT(finish(), 0);
}

TEST_F(Resume, RefusesAChangedPipelineAndLosesNothingByThat) {
  stop(0.5, SIGINT);
  add_array(folder_ / "other.h5", "data", {{{2, 3}, kFloat32}, {1, -2, 3, 5, 0, 7}});
  for (const char* change : {"stage.2.distance=2e-5", "stage.1.kernel=other.h5", "engine.precision=double"})
    expect_refusal({"--resume", "--set", change}, "its pipeline, or how the output is to be stored, has changed");
  fs::remove(folder_ / "other.h5");
  folder_.write("p.toml", text("# A remark changes nothing.\r\n{}", kPasses));
  EXPECT_GT(finish(), 0);
}

TEST_F(Resume, RefusesAChangedInputEvenWithItsTimeSetBack) {
  stop(0.5, SIGINT);
  const auto written = last_write_time(folder_ / "in.h5");
  std::string content = folder_.read("in.h5");
  content[content.size() / 2] ^= 1;
  folder_.write("in.h5", content);
  last_write_time(folder_ / "in.h5", written);
  expect_refusal({"--resume"}, "its input has changed");
  ASSERT_EQ(run({"--force"}).status, 0);
  expect_result();
}

TEST_F(Resume, KeepsNoResultOfAnInputThatChangedUnderIt) {
  Child child(words({"--progress-lines"}), folder_.path());
  await(child, 0.1);
  child.send(SIGSTOP);
  folder_.write("in.h5", folder_.read("in.h5"));
  child.send(SIGCONT);
  EXPECT_TRUE(mentions(child.wait().err, "in.h5 was changed during the run"));
  EXPECT_EQ(folder_.names(), (Names{"in.h5", "kernel.h5", "p.toml"}));
}

TEST_F(Resume, KeepsASecondRunOut) {
  Child first(words({"--progress-lines"}), folder_.path());
  await(first, 0.1);
  first.send(SIGSTOP);
  for (const char* flag : {"--force", "--resume"}) expect_refusal({flag}, "another run is writing it");
  first.send(SIGCONT);
  EXPECT_EQ(first.wait().status, 0);
  expect_result();
}

TEST_F(Resume, IsNeededOnlyToKeepLongWork) {
  stop(0.5, SIGINT);
  edit_journal([](Journal& journal) { journal.seconds = 3600; });
  expect_refusal({}, "which --resume goes on with");
  edit_journal([](Journal& journal) { journal.seconds = 1; });
  EXPECT_TRUE(mentions(run({}).err, "starting an unfinished run again"));
  expect_result();
}

TEST_F(Resume, RemakesScratchFilesThatAreGoneAndLeavesNone) {
  const TemporaryFolder scratch;
  stop(0.6, SIGINT, {"--scratch", scratch.path().string()});
  ASSERT_FALSE(scratch.names().empty());
  for (const std::string& name : scratch.names()) fs::remove(scratch / name);
  finish({}, "is not in the scratch folder");
  EXPECT_EQ(scratch.names(), Names{});
}

TEST_F(Resume, TrustsUnsyncedWorkOnlyUntilARestart) {
  stop(0.5, SIGINT, {"--no-sync"});
  edit_journal([](Journal& journal) { journal.boot.at(0) = 'x'; });
  EXPECT_EQ(finish({}, "it did not sync"), 0);
}

TEST_F(Resume, NeedsOneWholeCopyOfItsJournal) {
  stop(0.5, SIGINT);
  const std::string intact = folder_.read(kJournals[0]);
  for (const char* name : kJournals) folder_.write(name, intact.substr(0, 100));
  expect_refusal({"--resume"}, "its journal is damaged");
  folder_.write(kJournals[0], intact);
  EXPECT_GT(finish(), 0);
}

TEST_F(Resume, FollowsAJournalOfFormatOne) {
  const auto with_old_defaults = [](Words more) {
    more.insert(more.end(), {"--set=stage.2.pad=none", "--set=stage.2.metric=gradient"});
    return more;
  };
  stop(0.1, SIGINT, with_old_defaults({}));
  const Journal made = decode_journal(folder_.read(kJournals[0])).value_or(Journal{});
  const platform::FileFacts facts = platform::facts_of(folder_ / "in.h5");
  // The file counts twice: as the one that was named, and as the one that holds the values.
  const std::string stamp = text("{} {} {}", facts.number, facts.written, facts.touched);
  const std::string input = Format1Digest().add("/data32 x 128 x 160 complex64").add(stamp).add(stamp).hex();
  // As that format's first release wrote it, but for what depends on these very files. Never change it.
  const std::string body = text(
      R"({{"bookmark":{{"chunk":0,"findings":{{"focus_at_limit":0,"not_real":0,"spread_non_finite":false}},"pass":0}},)"
      R"("boot":"","chunks_saved":1,"file_bytes":{},"format":1,"identity":{{"input":"{}","pipeline":"ca8dd4d8"}},)"
      R"("offsets":[{}],"outline":{{"is_unfolded":false,"on_disk":[1,4,8,9,10,11],"passes":[)"
      R"({{"end":1,"streams":2,"tile":[16,2,160]}},{{"end":4,"streams":2,"tile":[1,11,160]}},)"
      R"({{"end":8,"streams":1,"tile":[1,128,31]}},{{"end":10,"streams":2,"tile":[1,12,160]}},)"
      R"({{"end":11,"streams":2,"tile":[1,25,160]}}]}},)"
      R"("revision":3,"seconds":0.5,"steps":"bfb34c5e","token":{}}})"
      "\n",
      made.layout.file_bytes, input, made.layout.offsets.at(0), made.token);
  for (const char* name : kJournals) folder_.write(name, text("{}\n{}", Format1Digest().add(body).hex(), body));
  const Ending ending = run(with_old_defaults({"--resume", "--json", "--memory=1GiB", "--host-memory=1GiB"}));
  ASSERT_EQ(ending.err, "");
  EXPECT_EQ(nlohmann::json::parse(ending.out)["chunks"], 1248);
  const std::vector<Number> resumed = read_array(folder_ / "out.h5").values;
  ASSERT_EQ(run(with_old_defaults({"--force"})).status, 0);
  const Array fresh = read_array(folder_ / "out.h5");
  EXPECT_LE(relative_error({fresh.spec, resumed}, fresh), 1e-5);
}

TEST_F(Resume, FindsTooLittleDiskBeforeItStarts) {
  add_dataset(folder_ / "huge.h5", "data", H5T_NATIVE_UINT8, {1 << 20, 1 << 13, 1 << 13}, nullptr);
  const Names before = folder_.names();
  folder_.write("p.toml", "");
  const Ending ending = run_refocal({"run", "p.toml", "huge.h5", "out.h5", "--device=cpu"}, folder_.path());
  EXPECT_EQ(ending.status, 2);
  EXPECT_TRUE(mentions(ending.err, "the run needs 256TiB for the result"));
  EXPECT_EQ(folder_.names(), before);
}

}  // namespace
}  // namespace refocal::test
