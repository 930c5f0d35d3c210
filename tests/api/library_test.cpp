#include <nlohmann/json.hpp>

#include <numeric>
#include <sstream>
#include <thread>

#include "refocal/refocal.hpp"
#include "tests/apps/command.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/system.hpp"

namespace refocal::test {
namespace {

using Floats = std::vector<float>;
using Complexes = std::vector<std::complex<float>>;

testing::AssertionResult ends_with(refocal_status status, const std::string& words, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.status() == status) return mentions(error.what(), words);
    return testing::AssertionFailure() << "status " << error.status() << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded; expected: " << words;
}

class Library : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && devices() == "[]") lack_gpu("the library lists no GPU");
  }

  Library() {
    std::iota(input_.begin(), input_.end(), 1);
    for (const float value : input_) doubled_.push_back(2 * value);
  }

  /// It doubles its input, in chunks of one row.
  static Pipeline doubling() {
    Pipeline pipeline;
    pipeline.set("device", GetParam()).set("chunk", 256).add_stage("map").set("expr", "2 * x");
    return pipeline;
  }

  [[nodiscard]] static refocal_array rows(const Floats& values) { return view(values.data(), {50, 64}); }

  Context context_;
  Floats input_ = Floats(3200);
  Floats doubled_;
  Floats result_ = Floats(3200);
};

TEST_P(Library, RunsAJobThatOutlivesItsPipelineAndContext) {
  Job job = Context().prepare(doubling(), rows(input_));
  refocal_array output = job.result();
  output.data = result_.data();
  const auto report = nlohmann::json::parse(job.run(rows(input_), output));
  EXPECT_EQ(result_, doubled_);
  EXPECT_EQ(report["chunks"], 50);
  EXPECT_TRUE(mentions(report["device"], GetParam()));
}

TEST_P(Library, TakesComplexNumbersSplitOrInterleaved) {
  refocal_array split = rows(input_);
  split.is_complex = 1;
  split.imaginary = doubled_.data();
  Complexes joined(input_.size());
  Job job = context_.prepare(doubling(), split);
  job.run(split, view(joined.data(), {50, 64}));
  EXPECT_EQ(joined.back(), std::complex<float>(6400, 12800));

  Floats imaginary(input_.size());
  split.data = result_.data();
  split.imaginary = imaginary.data();
  job.run(view(joined.data(), {50, 64}), split);
  EXPECT_EQ(std::pair(result_[10], imaginary[10]), std::pair(44.0F, 88.0F));
}

TEST_P(Library, StreamsThroughCallbacks) {
  const auto through = [&](Floats& values, refocal_transfer transfer) {
    refocal_array array = rows(values);
    array.memory = REFOCAL_CALLBACK;
    array.transfer = transfer;
    return array;
  };
  const refocal_array source = through(input_, [](void* user, const int64_t* first, const int64_t* count, void* part) {
    std::copy_n(static_cast<float*>(user) + 64 * first[0], 64 * count[0], static_cast<float*>(part));
    return count[1] == 64 ? 0 : 1;
  });
  const refocal_array sink = through(result_, [](void* user, const int64_t* first, const int64_t* count, void* part) {
    std::copy_n(static_cast<float*>(part), 64 * count[0], static_cast<float*>(user) + 64 * first[0]);
    return 0;
  });
  const refocal_array full = through(result_, [](void*, const int64_t*, const int64_t*, void*) { return 28; });
  Job job = context_.prepare(doubling(), source);
  EXPECT_TRUE(ends_with(REFOCAL_FAILED, "returned 28", [&] { job.run(source, full); }));
  job.run(source, sink);
  EXPECT_EQ(result_, doubled_);
}

TEST_P(Library, ReportsProgressAndCanBeCancelled) {
  int64_t done = 0;
  refocal_monitor monitor{.user = &done};
  monitor.progress = [](void* user, int64_t chunks, int64_t) { *static_cast<int64_t*>(user) = chunks; };
  monitor.cancel = [](void* user) { return *static_cast<int64_t*>(user) >= 5 ? 1 : 0; };
  Job job = context_.prepare(doubling(), rows(input_));
  EXPECT_TRUE(ends_with(REFOCAL_CANCELLED, "", [&] { job.run(rows(input_), rows(result_), &monitor); }));
  EXPECT_EQ(result_.back(), 0);
  monitor.cancel = nullptr;
  job.run(rows(input_), rows(result_), &monitor);
  EXPECT_EQ(done, 50);
  EXPECT_EQ(result_, doubled_);
}

TEST_P(Library, DoesNotReuseAPlanWhoseKernelHasChanged) {
  Floats kernel(301);
  Pipeline pipeline;
  pipeline.add_stage("convolve").lend("kernel", view(kernel.data(), {301})).set("method", "direct");
  pipeline.set("device", GetParam());
  for (const auto& [gain, expected] : {std::pair{1.0F, input_}, {2.0F, doubled_}}) {
    kernel[150] = gain;
    context_.prepare(pipeline, rows(input_)).run(rows(input_), rows(result_));
    EXPECT_EQ(result_, expected);
  }
}

TEST_P(Library, LetsThreadsShareAContext) {
  std::vector<Floats> results(4, result_);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (const Floats& result : results) {
      threads.emplace_back([&] { context_.prepare(doubling(), rows(input_)).run(rows(input_), rows(result)); });
    }
  }
  for (const Floats& result : results) EXPECT_EQ(result, doubled_);
}

TEST_P(Library, RefusesArraysThatDoNotFit) {
  Job job = context_.prepare(doubling(), rows(input_));
  const auto refuses = [&](const std::string& words, const refocal_array& output) {
    return ends_with(REFOCAL_BAD_INPUT, words, [&] { job.run(rows(input_), output); });
  };
  EXPECT_TRUE(refuses("must be 50 x 64 float32, not 64 x 50", view(result_.data(), {64, 50})));
  EXPECT_TRUE(refuses("overlaps", rows(input_)));
  EXPECT_TRUE(refuses("has no data", view<float>(nullptr, {50, 64})));
  EXPECT_TRUE(refuses("negative size", view(result_.data(), {-50, -64})));
  EXPECT_TRUE(refuses("GPU", view(result_.data(), {50, 64}, REFOCAL_DEVICE)));
  EXPECT_EQ(refocal_job_run(nullptr, nullptr, nullptr, nullptr, nullptr), REFOCAL_BAD_INPUT);
}

TEST_P(Library, PlansWithoutAJob) {
  const auto plan = nlohmann::json::parse(doubling().plan(rows(input_)));
  EXPECT_EQ(plan["chunks"], 50);
  EXPECT_EQ(plan["output_bytes"], 12800);
  EXPECT_TRUE(ends_with(REFOCAL_BAD_INPUT, "row-major", [&] { Pipeline(REFOCAL_COLUMN_MAJOR).plan(rows(input_)); }));
}

TEST_P(Library, RunsAGraphOnArraysThatItBindsByName) {
  Pipeline body;
  body.add_stage("map").set("expr", "x + offset");
  Pipeline pipeline = doubling();
  pipeline.set("name", "twice").set("output", 1).lend_input("offset", rows(input_));
  pipeline.add_stage("repeat").set("count", 3).set_body("body", body);
  Job job = context_.prepare(pipeline, rows(input_));
  ASSERT_EQ(job.output_count(), 2);
  EXPECT_TRUE(job.has_named_outputs());
  EXPECT_STREQ(job.output(0).name, "data");
  EXPECT_STREQ(job.output(1).name, "twice");

  const Floats ones(input_.size(), 1);
  Floats twice(input_.size());
  const refocal_array input = rows(input_);
  const refocal_array offset = rows(ones);
  const refocal_array first = rows(result_);
  const refocal_array second = rows(twice);
  job.run_graph({{"offset", &offset}, {"input", &input}}, {{"twice", &second}, {"data", &first}});
  EXPECT_EQ(result_.back(), 2 * 3200 + 3);
  EXPECT_EQ(twice, doubled_);
  job.run_graph({{"input", &input}}, {{"data", &first}, {"twice", &second}});
  EXPECT_EQ(result_.back(), 5 * 3200);

  const auto refuses = [&](const std::string& words, refocal_binding further, refocal_binding output) {
    return ends_with(REFOCAL_BAD_INPUT, words,
                     [&] { job.run_graph({{"input", &input}, further}, {{"data", &first}, output}); });
  };
  const refocal_array row = view(ones.data(), {64});
  EXPECT_TRUE(refuses(R"(no input "offsets")", {"offsets", &offset}, {"twice", &second}));
  EXPECT_TRUE(refuses("the input offset must be 50 x 64", {"offset", &row}, {"twice", &second}));
  EXPECT_TRUE(refuses("given twice", {"offset", &offset}, {"data", &second}));
  EXPECT_TRUE(refuses("two outputs overlap", {"offset", &offset}, {"twice", &first}));
  EXPECT_TRUE(refuses("overlaps an input", {"offset", &second}, {"twice", &second}));
  EXPECT_TRUE(ends_with(REFOCAL_BAD_INPUT, "the output twice has no array", [&] { job.run(input, first); }));
}

TEST(LibraryPace, AsksOnlyWhenItIsDue) {
  refocal_pace pace{.cancel = [](void* /*user*/) { return 7; }, .seconds = 1000};
  EXPECT_EQ(refocal_paced_cancel(&pace), 0);
  pace.due -= pace.seconds;
  EXPECT_EQ(refocal_paced_cancel(&pace), 7);
  EXPECT_EQ(refocal_paced_cancel(&pace), 0);
}

INSTANTIATE_TEST_SUITE_P(, Library, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; });

TEST(LibraryPipeline, TurnsMatlabsOrderIntoTheFiles) {
  const std::array taps{1, 2, 3, 4, 5, 6};
  Pipeline pipeline(REFOCAL_COLUMN_MAJOR);
  pipeline.add_stage("convolve").set("Kernel", view(taps.data(), {3, 2})).set("AXES", {1, 3}).set("HostMemory", "1GiB");
  EXPECT_EQ(pipeline.text(),
            "[engine]\nhost_memory = \"1GiB\"\n\n[[stage]]\ntype = \"convolve\"\n"
            "kernel = [[1, 2, 3], [4, 5, 6]]\naxes = [-3, -1]\n");
}

TEST(LibraryFile, ExportsOnlyItsInterfaceAndNeedsNothingThatAHostBrings) {
  if (kOnWindows) GTEST_SKIP() << "tests/under_wine reads the DLL's tables";
  const std::string library = (std::filesystem::path(refocal_path()).parent_path() / "../lib/librefocal.so").string();
  std::istringstream symbols(Child({"nm", "--dynamic", "--defined-only", "-j", library}, ".").wait().out);
  int count = 0;
  for (std::string symbol; symbols >> symbol; ++count) EXPECT_TRUE(symbol.starts_with("refocal_")) << symbol;
  EXPECT_GT(count, 10);
  const std::string needed = Child({"readelf", "--dynamic", library}, ".").wait().out;
  EXPECT_TRUE(mentions(needed, "libtbb"));
  for (const char* name : {"hdf5", "libstdc++", "libfmt", "libcu", "libnv"}) EXPECT_FALSE(mentions(needed, name));
}

}  // namespace
}  // namespace refocal::test
