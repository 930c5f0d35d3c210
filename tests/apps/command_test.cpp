#include "tests/apps/command.hpp"

#include <nlohmann/json.hpp>

#include <csignal>
#include <thread>

#include "io/input.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/hdf5_files.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/system.hpp"

namespace refocal::test {
namespace {

constexpr const char* kPipeline = R"([engine]
streams = 2

[[stage]]
type = "convolve"
kernel = "../in.h5:/kernel"

[[stage]]
type = "focus"
method = "angular-spectrum"
wavelength = 5e-7
spacing = 1e-6
distance = 1e-5
pad = "none"
)";

/// A folder with an input and a pipeline.
class Workbench {
 protected:
  Workbench() {
    add_array(folder_ / "in.h5", "data", input_);
    add_array(folder_ / "in.h5", "kernel", kernel_);
    create_directory(folder_ / "jobs");
    folder_.write("jobs/p.toml", kPipeline);
  }

  Ending refocal(const Words& arguments) { return run_refocal(arguments, folder_.path()); }

  Ending run(const Words& more, const std::string& input = "in.h5") {
    Words arguments{"run", "jobs/p.toml", input, "out.h5"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return refocal(arguments);
  }

  /// One line, status 2, and no file made.
  void expect_refusal(const std::string& words, const std::function<Ending()>& command) {
    const std::set<std::string> before = folder_.names();
    const Ending ending = command();
    EXPECT_EQ(ending.status, 2) << words;
    EXPECT_TRUE(mentions(ending.err, words));
    EXPECT_EQ(std::ranges::count(ending.err, '\n'), 1) << ending.err;
    EXPECT_EQ(ending.out, "");
    EXPECT_EQ(folder_.names(), before);
  }

  TemporaryFolder folder_;
  Random random_{1};
  Array input_ = Array::random({{9, 12, 16}, kFloat32}, random_);
  Array kernel_ = Array::random({{3, 4}, kComplex64}, random_);
};

class Command : public testing::Test, protected Workbench {};
class Running : public OnEachBackend, protected Workbench {};

TEST_P(Running, GivesTheResultAndOneJsonObject) {
  const Ending ending =
      run({"--json", "--device", name_of(GetParam()), "--streams", "3", "--chunk=1536", "--set",
           "stage.1.distance=[2e-5, 3e-5]", "--set", "stage.0.boundary=reflect", "--preview", "out.png"});
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(ending.err, "");
  const auto json = nlohmann::json::parse(ending.out);
  EXPECT_TRUE(mentions(json["device"], name_of(GetParam())));
  EXPECT_EQ(json["streams"], 3);
  EXPECT_EQ(json["chunks"], 5);
  EXPECT_EQ(json["passes"], 1);
  EXPECT_GT(json["seconds"], 0);
  EXPECT_EQ(json["shape"].get<Shape>(), (Shape{9, 2, 12, 16}));
  EXPECT_EQ(json["dtype"], "complex64");
  const Array expected = reference::focus(reference::convolve(input_, {kernel_, "same", "reflect"}),
                                          {5e-7, 1e-6, 1e-6, {2e-5, 3e-5}, true});
  EXPECT_LE(relative_error(read_array(folder_ / "out.h5", "/data"), expected), 1e-5);
  EXPECT_EQ(folder_.names(), (std::set<std::string>{"in.h5", "jobs", "out.h5", "out.png"}));
}

TEST_P(Running, SaysHowManySamplesAreNotFiniteAndWhere) {
  input_.at({4, 1, 2}) = input_.at({8, 0, 0}) = std::nan("");
  add_array(folder_ / "in.h5", "holes", input_);
  const Ending ending = run({"--quiet", "--device", name_of(GetParam())}, "in.h5:/holes");
  EXPECT_EQ(ending.status, 0);
  EXPECT_EQ(ending.out, "");
  EXPECT_TRUE(mentions(ending.err, "2 non-finite samples (NaN or Inf), the first at [4, 1, 2]"));
}

TEST_P(Running, TracesEachPhaseOfEachChunkOnItsOwnRow) {
  const Ending ending = run({"--device", name_of(GetParam()), "--chunk=768", "--trace=t.json"});
  EXPECT_TRUE(mentions(ending.out, "Busy: read "));
  std::map<Index, std::string> rows;
  std::map<std::string, std::set<Index>> chunks;
  const auto trace = nlohmann::json::parse(folder_.read("t.json"));
  for (const auto& event : trace["traceEvents"]) {
    const std::string name = event["name"];
    if (name == "thread_name") rows[event["tid"]] = event["args"]["name"];
    if (event["ph"] != "X") continue;
    chunks[name].insert(event["args"]["chunk"].get<Index>());
    EXPECT_TRUE(event["ts"] >= 0 && event["dur"] >= 0);
    EXPECT_TRUE(rows.at(event["tid"]).starts_with(name == "read" || name == "write" ? "thread" : "stream"));
  }
  EXPECT_EQ(chunks.size(), GetParam() == Backend::cuda ? 5U : 3U);
  for (const auto& [name, numbers] : chunks) EXPECT_EQ(numbers.size(), 9U) << name;
  folder_.write("notes.txt", "Not to be lost");
  expect_refusal("it is not a trace", [&] { return run({"--force", "--trace=notes.txt"}); });
}

TEST_P(Running, TunesAndSavesTheChoiceInThePipeline) {
  folder_.write("jobs/p.toml", std::string("# A remark.\n") + kPipeline);
  const std::set<std::string> before = folder_.names();
  const Ending ending =
      refocal({"tune", "jobs/p.toml", "in.h5", "--write", "--json", "--seconds=0.5", "--device", name_of(GetParam())});
  ASSERT_EQ(ending.status, 0) << ending.err;
  const auto report = nlohmann::json::parse(ending.out);
  EXPECT_GT(report["trials"].size(), 1U);
  EXPECT_LE(report["best"]["seconds"], report["trials"][0]["seconds"]);
  const std::string tuned = folder_.read("jobs/p.toml");
  EXPECT_TRUE(tuned.starts_with("# A remark.\n[engine]\n") && tuned.ends_with(std::strstr(kPipeline, "\n\n"))) << tuned;
  EXPECT_TRUE(mentions(tuned, "streams = " + report["best"]["streams"].dump()));
  EXPECT_EQ(folder_.names(), before);
  EXPECT_EQ(run({}).status, 0);
}

TEST_P(Running, GivesStatisticsOverManyChunks) {
  Array array{{{5, 1000, 1000}, kFloat64}, std::vector<Number>(5'000'000, 2)};
  array.at({0, 0, 1}) = -7;
  array.at({4, 999, 999}) = 11;
  array.at({2, 3, 4}) = array.at({4, 3, 4}) = std::nan("");
  array.at({3, 0, 0}) = HUGE_VAL;
  add_array(folder_ / "in.h5", "large", array);
  add_array(folder_ / "in.h5", "pairs", {{{2}, kComplex64}, {{3, 4}, 1}});
  const Ending ending = refocal({"info", "in.h5", "--stats", "--device", name_of(GetParam())});
  EXPECT_TRUE(mentions(ending.out, "min -7, max 11, mean 2, 2 NaN, 1 Inf"));
  EXPECT_TRUE(mentions(ending.out, "abs min 1, abs max 5, mean 2+2i, 0 NaN, 0 Inf"));
}

TEST_P(Running, StopsOnCtrlCAndLeavesTheOldResult) {
  ASSERT_EQ(run({"--device", "cpu"}).status, 0);
  const std::string old = folder_.read("out.h5");
  add_dataset(folder_ / "in.h5", "unwritten", H5T_NATIVE_UINT8, {4000, 512, 512}, nullptr);
  std::set<std::string> before = folder_.names();
  Child child(
      {refocal_path(), "run", "jobs/p.toml", "in.h5:/unwritten", "out.h5", "--force", "--device", name_of(GetParam())},
      folder_.path());
  for (int wait = 0; wait < 1000 && folder_.names() == before; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  child.send(SIGINT);
  const Ending ending = child.wait();
  EXPECT_EQ(ending.status, 130);
  if (mentions(ending.err, "chunks are saved")) before.insert("out.h5.unfinished");
  EXPECT_EQ(folder_.names(), before);
  EXPECT_EQ(folder_.read("out.h5"), old);
}

TEST_P(Running, TheDemoLeavesAFocusedResultAndAPicture) {
  const Ending ending = refocal({"demo", "my demo", "--device", name_of(GetParam())});
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_TRUE(mentions(ending.out, "Limited by"));
  EXPECT_EQ(folder_.read("my demo/before-after.png").substr(1, 3), "PNG");
  // A tenth of the light passes a spoke, and all of it passes outside the ring of dots.
  const auto amplitude = [&](Index row) {
    return std::abs(
        read_numbers(*open_input({folder_ / "my demo/focused.h5"}).source, {{0, 1}, {row, 1}, {376, 1}})[0]);
  };
  EXPECT_NEAR(amplitude(266), 0.1, 0.2);
  EXPECT_NEAR(amplitude(5), 1, 0.2);
}

REFOCAL_ON_EACH_BACKEND(Running);

TEST_F(Command, RefusesBadInputInOneLine) {
  add_text(folder_ / "in.h5", "note");
  add_array(folder_ / "in.h5", "line", {{{2}, kFloat32}, {1, 2}});
  folder_.write("cut.h5", folder_.read("in.h5").substr(0, 3000));
  const std::vector<std::pair<std::string, std::string>> inputs{
      {"no.h5", "no.h5: No such file"}, {"in.h5:/no", "no dataset /no"},    {"in.h5:/note", "holds text"},
      {"cut.h5", "truncated"},          {"in.h5:/line", "at least 2 axes"}, {"a\n\x1b[2J.h5", "a\\x0a\\x1b[2J.h5"}};
  for (const auto& [input, words] : inputs) expect_refusal(words, [&] { return run({}, input); });
  const std::vector<std::pair<Words, std::string>> flags{
      {{"--streams", "0"}, "--streams: streams must be"},
      {{"--set", "stage.1.wavelength=-1"}, "wavelength must be a positive"},
      {{"--set", "stage.1.distanse=1"}, R"(did you mean "distance"?)"},
      {{"--set", "stage.1.distance='0.1'"}, "a number takes no quotes"},
      {{"--set", "stage.1.distance=-12mm"}, "a number takes no unit"},
      {{"--set", "distance"}, "KEY=VALUE"},
      {{"--memory", "1"}, "would work"},
      {{"--scratch", "2024"}, "scratch must be a folder, and 2024"},
      {{"--device", "cuda:99"}, "cannot use cuda:99"},
      {{"--preview", "out.h5"}, "names the output"},
      {{"--fast"}, "--fast"},
      {{"--strems=2"}, "refocal run has no flag --strems; did you mean --streams?"}};
  for (const auto& [more, words] : flags) expect_refusal(words, [&] { return run(more); });
  expect_refusal("cannot read the pipeline no.toml", [&] { return refocal({"plan", "no.toml", "in.h5"}); });
  folder_.write("saved.toml.txt", "");
  expect_refusal("but there is saved.toml.txt", [&] { return refocal({"plan", "saved.toml", "in.h5"}); });
  expect_refusal("give one pattern in double quotes",
                 [&] { return refocal({"run", "jobs/p.toml", "in.h5", "cut.h5", "out.h5"}); });
  expect_refusal("streams must be", [&] { return refocal({"demo", "--streams", "0"}); });
  expect_refusal("no command previw; did you mean preview?", [&] { return refocal({"previw"}); });
  expect_refusal("is required, as in refocal plan pipeline.toml", [&] { return refocal({"plan"}); });
  expect_refusal("name a command", [&] { return refocal({}); });
}

TEST_F(Command, ReplacesOnlyItsOwnResultAndOnlyByForce) {
  ASSERT_EQ(run({"--device", "cpu"}).status, 0);
  expect_refusal("--force", [&] { return run({}); });
  EXPECT_EQ(run({"--force", "--no-sync", "--device", "cpu"}).status, 0);
  expect_refusal("also an input", [&] { return run({"--force"}, "out.h5"); });
  expect_refusal("also an input", [&] { return run({"--force", "--set", "stage.0.kernel=out.h5"}); });
}

TEST_F(Command, FailsWithStatusOneWhenTheDiskRefuses) {
  if (kOnWindows) GTEST_SKIP() << "Windows has no such limit to set";
  const std::set<std::string> before = folder_.names();
  const Ending ending =
      Child({"prlimit", "--fsize=8192", refocal_path(), "run", "jobs/p.toml", "in.h5", "out.h5"}, folder_.path())
          .wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_TRUE(mentions(ending.err, "File too large"));
  EXPECT_EQ(folder_.names(), before);
}

TEST_F(Command, ReadsMoreVirtualSourcesThanItMayHaveOpen) {
  if (kOnWindows) GTEST_SKIP() << "Windows has no such limit to set";
  const Array frames = Array::random({{150, 4}, kFloat32}, random_);
  const hdf5::Handle creation = own(H5Pcreate(H5P_DATASET_CREATE));
  const hdf5::Handle space = hdf5::make_space(frames.spec.shape);
  for (Index frame = 0; frame < frames.spec.shape[0]; ++frame) {
    const std::string name = std::to_string(frame) + ".h5";
    const auto first = frames.values.begin() + 4 * frame;
    add_array(folder_ / name, "x", {{{4}, kFloat32}, {first, first + 4}});
    const std::array<hsize_t, 2> start{static_cast<hsize_t>(frame), 0};
    const std::array<hsize_t, 2> count{1, 4};
    ASSERT_GE(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), 0);
    ASSERT_GE(H5Pset_virtual(creation, space, name.c_str(), "/x", hdf5::make_space({4})), 0);
  }
  add_dataset(folder_ / "all.h5", "x", H5T_NATIVE_FLOAT, frames.spec.shape, nullptr, creation);
  folder_.write("copy.toml", "engine.device = 'cpu'");
  const Ending ending =
      Child({"prlimit", "--nofile=64", refocal_path(), "run", "copy.toml", "all.h5", "out.h5"}, folder_.path()).wait();
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(read_array(folder_ / "out.h5").values, frames.values);
}

TEST_F(Command, StoresTheTypeThatACastGives) {
  for (const char* type : {"float16", "int8", "uint64"}) {
    folder_.write("cast.toml", std::string("stage = [{ type = 'cast', to = '") + type + "' }]");
    add_array(folder_ / "in.h5", type, {{{2}, kComplex64}, {{1, 2}, {100, 0}}});
    ASSERT_EQ(refocal({"run", "cast.toml", std::string("in.h5:/") + type, "out.h5", "--force"}).status, 0);
    const Array stored = read_array(folder_ / "out.h5");
    EXPECT_EQ(stored.spec.dtype.name(), std::string("complex ") + type);
    EXPECT_EQ(stored.values, (std::vector<Number>{{1, 2}, 100}));
  }
}

TEST_F(Command, TheDoctorTestsTheMachineAndGivesRemedies) {
  const Ending ending = Child({refocal_path(), "doctor"}, folder_.path(), {"PATH="}).wait();
  EXPECT_EQ(ending.status, 0);
  for (const char* words :
       {"Self-test, cpu", "passed on", "jobs in small chunks", "Chinese", "gzip", "-> To call Refocal from one"}) {
    EXPECT_TRUE(mentions(ending.out, words));
  }
}

TEST_F(Command, SaysOnceWhyItUsesTheCpu) {
  const Ending ending =
      Child({refocal_path(), "run", "jobs/p.toml", "in.h5", "out.h5"}, folder_.path(), {"CUDA_VISIBLE_DEVICES=-1"})
          .wait();
  EXPECT_EQ(ending.status, 0);
  EXPECT_TRUE(ending.err.starts_with("refocal: using the CPU: ") && std::ranges::count(ending.err, '\n') == 1)
      << ending.err;
  EXPECT_TRUE(mentions(ending.out, "cpu ("));
}

TEST_F(Command, PlansListsAndDescribes) {
  const Ending plan = refocal({"plan", "jobs/p.toml", "in.h5", "--device", "cpu", "--chunk", "768"});
  EXPECT_TRUE(mentions(plan.out, "9 x 12 x 16 complex64"));
  EXPECT_TRUE(mentions(plan.out, "9 chunks of 1 x 12 x 16, on 2 streams"));
  EXPECT_TRUE(mentions(refocal({"info", "in.h5"}).out, "/kernel  3 x 4        complex64"));
  EXPECT_TRUE(mentions(refocal({"stages", "focus"}).out, "wavelength       required"));
  expect_refusal(R"("convolve")", [&] { return refocal({"stages", "blur"}); });
}

TEST_F(Command, Previews) {
  EXPECT_EQ(refocal({"preview", "in.h5", "a.png", "--axes=-1,0", "--project", "max", "--db", "40"}).status, 0);
  EXPECT_EQ(folder_.read("a.png").substr(16, 8), std::string("\0\0\0\x09\0\0\0\x10", 8));
  expect_refusal("--db", [&] { return refocal({"preview", "in.h5", "b.png", "--db", "nan"}); });
}

TEST_F(Command, ComparesAgainstATolerance) {
  const auto compare = [&](const std::vector<Number>& values, const char* tolerance) {
    std::filesystem::remove(folder_ / "pair.h5");
    add_array(folder_ / "pair.h5", "a", {{{std::ssize(values)}, kComplex128}, values});
    add_array(folder_ / "pair.h5", "b", {{{3}, kFloat32}, {3, 4, std::nan("")}});
    return refocal({"compare", "pair.h5:/a", "pair.h5:/b", "--tolerance", tolerance});
  };
  const Ending close = compare({3, {4, 0.5}, std::nan("")}, "0.11");
  EXPECT_EQ(close.status, 0);
  EXPECT_EQ(close.out, "relative L2 error  1.000e-01\nlargest error      5.000e-01 at [1]\n");
  EXPECT_EQ(compare({3, {4, 0.5}, std::nan("")}, "0.09").status, 1);
  EXPECT_EQ(compare({3, 4, 0}, "1e9").status, 1);
  EXPECT_EQ(compare({3, 4}, "1").status, 2);
}

TEST_F(Command, NeedsNoCudaLibraryToStart) {
  if (kOnWindows) GTEST_SKIP() << "tests/under_wine reads the program's tables";
  const std::string needed = Child({"readelf", "--dynamic", refocal_path()}, folder_.path()).wait().out;
  EXPECT_TRUE(mentions(needed, "libc.so"));
  for (const char* library : {"libcuda", "libcufft", "libnv"}) EXPECT_FALSE(mentions(needed, library));
}

}  // namespace
}  // namespace refocal::test
