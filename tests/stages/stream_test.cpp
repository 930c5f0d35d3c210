// However a stream is cut into blocks, its results, joined, are those of a run on the whole.

#include <fstream>

#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline_file.hpp"
#include "pipeline/stage.hpp"
#include "runner/stream_run.hpp"
#include "tests/stages/stage_maker.hpp"
#include "tests/support/async_device.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

constexpr double kPatience = 60;
/// A GPU backprojects fewer frames by another interpolation, and a stream is as a run of many.
constexpr Index kManyFrames = 10;

ArraySpec frame_of(const ArraySpec& input) { return {{input.shape.begin() + 1, input.shape.end()}, input.dtype}; }

std::string stages(const std::vector<std::string>& tables) { return "stage = [{ " + join(tables, " }, { ") + " }]"; }

std::vector<StreamOutput> outputs_of(const StreamRun& run) { return run.outputs(); }

std::vector<StreamOutput> outputs_of(const LiveJob& job) {
  const Flow& flow = job.plan().flow;
  std::vector<StreamOutput> outputs;
  for (const ArrayId array : flow.graph.outputs)
    outputs.push_back({.spec = flow.graph.arrays[array], .axis = flow.arrays[array].axis});
  return outputs;
}

/// Pushes, takes and joins on one thread.
template <class Run>
class Caller {
 public:
  Caller(Run& job, const Array& input) : job_(job), bytes_(input.bytes()), frame_(frame_of(input.spec)) {
    for (const StreamOutput& output : outputs_of(job)) results.push_back({output.block(0)});
  }

  void push(Index count) {
    for (const Index end = pushed_ + count; true; take()) {
      pushed_ += job_.push(bytes_.data() + pushed_ * frame_.bytes(), end - pushed_, kPatience);
      if (pushed_ == end) return;
    }
  }

  /// Takes all that comes without further frames.
  void take() {
    while (job_.wait(kPatience) == LiveJob::State::ready) {
      for (std::size_t output = 0; const Interval frames : job_.ready()) append(output++, frames.size);
    }
  }

  void push_all(Random& random) {
    const Index total = std::ssize(bytes_) / frame_.bytes();
    const Index longest = random.pick(Shape{1, 3, 9, total});
    while (pushed_ < total) {
      push(std::min(random.between(0, longest), total - pushed_));
      if (random.coin()) take();
    }
    job_.close();
    take();
    EXPECT_TRUE(job_.is_finished());
  }

  std::vector<Array> results;

 private:
  void append(std::size_t output, Index frames) {
    if (frames == 0) return;
    Array& all = results[output];
    const StreamOutput described = outputs_of(job_)[output];
    const std::optional<std::size_t> axis = described.axis;
    const ArraySpec spec = described.block(frames);
    if (!axis) all.spec = spec;
    std::vector<std::byte> bytes(spec.bytes());
    job_.take(output, frames, bytes.data());
    const Array block = Array::from_bytes(spec, bytes.data());
    const Index lines = element_count(spec.shape, 0, axis.value_or(0));
    const Index length = spec.elements() / lines;
    const Index old_length = std::ssize(all.values) / lines;
    for (Index line = lines; line-- > 0;) {
      const auto from = block.values.begin() + line * length;
      all.values.insert(all.values.begin() + (line + 1) * old_length, from, from + length);
    }
    if (axis) all.spec.shape[*axis] += frames;
  }

  Run& job_;
  std::vector<std::byte> bytes_;
  ArraySpec frame_;
  Index pushed_ = 0;
};

class Streams : public StageTest {
 protected:
  StreamLowering lower_stream(const std::string& toml, const ArraySpec& input, Index max_length = Index{1} << 40) {
    return Pipeline(parse_document(toml, {})).lower_stream(frame_of(input), arrays_, {}, max_length);
  }

  std::unique_ptr<StreamRun> open(StreamLowering lowering, EngineSettings settings = {}) {
    settings.device = {GetParam()};
    return std::make_unique<StreamRun>(std::move(lowering), settings, silent_);
  }

  /// All outputs, and then the readings.
  std::vector<Array> run_whole(const Lowering& lowering, const Array& input) {
    const std::vector<std::byte> bytes = input.bytes();
    MemorySource source(input.spec, bytes.data());
    std::deque<std::vector<std::byte>> memory;
    std::deque<MemorySink> sinks;
    std::vector<Sink*> all;
    for (const ArrayId array : lowering.graph.outputs) {
      const ArraySpec& spec = lowering.graph.arrays[array];
      all.push_back(&sinks.emplace_back(spec, memory.emplace_back(spec.bytes()).data()));
    }
    engine().prepare(lowering.graph, {}).run(lowering.sources(source), all, silent_);
    std::vector<Array> results;
    for (const MemorySink& sink : sinks)
      results.push_back(Array::from_bytes(sink.spec(), memory[results.size()].data()));
    return results;
  }

  static void expect_equal(const std::vector<Array>& results, const std::vector<Array>& expected, Scalar precision) {
    ASSERT_EQ(results.size(), expected.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_EQ(results[i].spec.describe(), expected[i].spec.describe());
      EXPECT_LE(relative_error(results[i], expected[i]), tolerance({precision})) << "output " << i;
    }
  }

  static void expect_equal_axes(const StreamOutput& output, const Lowering::Output& whole) {
    const std::vector<Axis> axes = output.axes_of({0, output.axis ? whole.spec.shape[*output.axis] : 1});
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::vector<double>& expected = whole.axes[axis].coordinates;
      // A run cannot tell the spacing of a single frame.
      if (expected.empty() && axes[axis].is_known()) continue;
      EXPECT_EQ(axes[axis].name, whole.axes[axis].name);
      ASSERT_EQ(axes[axis].coordinates.size(), expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i)
        EXPECT_NEAR(axes[axis].coordinates[i], expected[i], 1e-9 * (1 + std::abs(expected[i])));
    }
  }

  /// On this back end, with ample memory or with short queues and small chunks, and on the stand-in for a GPU.
  void expect_runs_result(const std::string& toml, const Array& input, Random& random) {
    SCOPED_TRACE(text("{}\n{}", input.spec.describe(), toml));
    const Lowering whole = lower(toml, input.spec, arrays_);
    const std::vector<Array> expected = run_whole(whole, input);
    const auto check = [&](auto& job) {
      Caller caller(job, input);
      caller.push_all(random);
      expect_equal(caller.results, expected, whole.precision);
    };
    const auto [lowering, ending] = lower_stream(toml, input.spec);
    const auto stream = open({lowering, ending}, {.chunk_bytes = random.pick(Shape{64, 1024, 8192}),
                                                  .is_resident = GetParam() == Backend::cuda && random.coin(),
                                                  .min_fused_elements = fuses_ ? 1 : kUnlimited});
    check(*stream);
    for (std::size_t i = 0; i < whole.outputs.size(); ++i) expect_equal_axes(stream->outputs()[i], whole.outputs[i]);
    if (GetParam() != Backend::cpu) return;
    // A job by itself has no ending, so it goes without the outputs that are kept for one.
    Graph graph = lowering.graph;
    Endless endless = *lowering.endless;
    graph.outputs.resize(graph.outputs.size() - std::exchange(endless.kept_outputs, 0));
    const auto is_on_closing = [](const Ending::Result& result) { return !result.output; };
    if (ending && (!whole.warnings.empty() || std::ranges::any_of(ending->results, is_on_closing))) return;
    AsyncDevice device(engine().executor());
    const Limits limits{
        .streams = random.between(1, 4), .chunk_input_bytes = random.pick(Shape{512, 4096}), .is_gpu = true};
    std::vector<Source*> further;
    for (const auto& source : lowering.side_inputs) further.push_back(source.get());
    LiveJob job(make_live_plan(graph, endless, limits, random.coin()), device, engine().executor(), further, {},
                silent_);
    const Index allocations = device.allocations();
    check(job);
    if (job.plan().later.empty()) {
      EXPECT_EQ(device.allocations(), allocations);
    }
  }

  void expect_runs_result(const std::vector<std::string>& tables, const Shape& shape, DType dtype = kFloat32) {
    expect_runs_result(stages(tables), Array::random({shape, dtype}, random_), random_);
  }

  /// A stage that works along the first axis, and keeps it first.
  std::string along_stream(const ArraySpec& input, Random& random) {
    const auto boundary = [&] { return random.pick(std::array{"zero", "replicate", "symmetric", "reflect"}); };
    const auto taps = [&] { return arrays_.add(Array::random({{random.between(2, 7)}, kFloat32}, random)); };
    const std::string ones = join(std::vector<std::string>(input.rank() - 1, ", 1"), "");
    const std::string unpadded = join(std::vector<std::string>(input.rank() - 1, ", [0, 0]"), "");
    const std::vector<std::string> choices{
        text("type = 'convolve'\nkernel = {}\naxes = [0]\nboundary = '{}'\nshape = '{}'\nmethod = '{}'", taps(),
             boundary(), random.pick(std::array{"same", "full", "valid"}), random.pick(std::array{"direct", "fft"})),
        text("type = 'median'\nsize = [{}{}]\nboundary = '{}'", random.between(2, 5), ones, boundary()),
        text("type = 'frame'\naxis = 0\nlength = {}\nstep = {}", random.between(1, 4), random.between(1, 5)),
        text("type = 'bin'\nfactor = [{}{}]", random.between(2, 3), ones),
        text("type = 'resample'\naxis = 0\nfactor = [{}, {}]\nboundary = '{}'", random.between(1, 3),
             random.between(1, 4), boundary()),
        text("type = 'select'\nindex = '[{}:{}:{}]'", random.between(0, 3), random.pick(std::array{"", "-1", "-3"}),
             random.between(1, 3)),
        text("type = 'pad'\nwidth = [[{}, {}]{}]\nboundary = '{}'", random.between(0, 9), random.between(0, 9),
             unpadded, boundary()),
        "type = 'map'\nexpr = 'x .* (1 + index(0))'",
        text("type = 'repeat'\ncount = 2\nbody = [{{ type = 'convolve', kernel = {}, axes = [0], boundary = '{}' }}]",
             taps(), boundary())};
    return "[[stage]]\n" + random.pick(choices) + "\n";
  }

  Monitor silent_;
  /// Compiling takes long, so few tests do it.
  bool fuses_ = false;
};

TEST_P(Streams, GiveTheResultOfRandomPipelines) {
  Index streamed = 0;
  for (Index seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape{random.between(1, 60), random.between(3, 6), random.between(9, 14)};
    const Array input = Array::random({shape, random.pick(kWorkingTypes)}, random);
    std::string toml = random.coin() ? "" : "[[stage]]\ntype = 'coordinates'\naxis = 0\nlabel = 't'\nscale = 0.25\n";
    for (Index tries = 0, wanted = random.between(1, 4); tries < 20 && wanted > 0; ++tries) {
      const ArraySpec spec = lower(toml, input.spec, arrays_).result().spec;
      if (spec.rank() < 2 || spec.elements() > 8000) break;
      const StageType& type = stage_types()[random.between(0, std::ssize(stage_types()) - 1)];
      // These magnify rounding, or leave nothing but that to a later sum, or need inputs of their own.
      if (contains(std::array{"cast", "clutter", "complex", "cuda", "demean", "unwrap"}, type.type)) continue;
      if (type.method == "backproject" && spec.shape[0] < kManyFrames) continue;
      StageMaker maker(spec, random, arrays_);
      const std::string table =
          random.coin() ? along_stream(spec, random)
                        : text("[[stage]]\ntype = '{}'\n{}\n{}\n", type.type, (maker.*kRecipes.at(type.name()))(),
                               type.method.empty() ? "" : text("method = '{}'", type.method));
      try {
        if (lower(toml + table, input.spec, arrays_).result().spec.elements() == 0) continue;
        lower_stream(toml + table, input.spec);
      } catch (const InputError&) {
        continue;
      }
      toml += table;
      --wanted;
      ++streamed;
    }
    expect_runs_result(toml, input, random);
  }
  EXPECT_GT(streamed, 200);
}

TEST_P(Streams, TakeEveryStagesExample) {
  for (const StageType& type : stage_types()) {
    if (type.type == "cuda" || type.type == "complex") continue;
    // One more axis makes a batch of whatever the example works on, unless it names the first axis.
    Shape shape = type.example.input;
    shape.insert(shape.begin(), type.method == "backproject" ? kManyFrames : 3);
    const Array input = Array::random({shape, kFloat32}, random_);
    // These examples are for a limited number of frames.
    if (type.type == "clutter" || type.type == "reshape") continue;
    expect_runs_result(type.example_table(), input, random_);
  }
}

TEST_P(Streams, KeepBranchesInStep) {
  fuses_ = true;
  expect_runs_result({"type = 'convolve', name = 'slow', output = true, kernel = { box = 12 }, axes = [0]",
                      "type = 'bin', name = 'few', output = true, factor = [4, 1, 1]",
                      "type = 'median', name = 'middle', input = 'input', size = [5, 1, 1]",
                      "type = 'map', input = 'input', expr = 'x - slow + middle .* index(0)'"},
                     {70, 4, 6});
}

TEST_P(Streams, JoinBranchesThatLagByAnyAmount) {
  for (Index seed = 0; seed < 15; ++seed) {
    Random random(seed);
    const auto filter = [&](const char* from, const char* name) {
      return text("type = 'convolve', input = '{}', name = '{}', kernel = {{ box = {} }}, axes = [0], boundary = '{}'",
                  from, name, random.between(1, 25), random.pick(std::array{"zero", "reflect"}));
    };
    const Index shift = random.between(1, 20);
    const std::string toml =
        stages({filter("input", "a"), filter("a", "b"), filter("input", "c"),
                text("type = 'pad', input = 'a', width = [[{}, 0], [0, 0]], boundary = 'replicate'", shift),
                text("type = 'select', name = 'late', index = '[:-{}]'", shift),
                text("type = 'select', input = 'b', name = 'one', index = '[{}]'", random.between(0, 20)),
                "type = 'map', expr = 'input + b + c + late + one'", "type = 'bin', factor = [3, 1]"});
    expect_runs_result(toml, Array::random({{70, 16}, kFloat64}, random), random);
  }
}

TEST_P(Streams, CutDopplerEnsembles) {
  const std::string velocity = "type = 'doppler', axis = 1, prf = 1e4, frequency = 5e6, speed = 1540, smooth = 2";
  for (const char* const cut :
       {"type = 'frame', axis = 0, length = 8, step = 3", "type = 'reshape', shape = [-1, 8, 5, 6]"})
    expect_runs_result({cut, "type = 'clutter', axis = 1, rank = 1", velocity}, {48, 5, 6}, kComplex128);
  expect_runs_result({"type = 'reshape', shape = [-1, 4]"}, {30, 6});
  expect_runs_result({"type = 'reshape', shape = [-1]", "type = 'frame', length = 16, step = 5, sample_rate = 100",
                      "type = 'fft', window = 'hann'", "type = 'map', expr = 'x .* coordinate(0) + coordinate(1)'"},
                     {30, 6});
}

TEST_P(Streams, UseFurtherInputsAndEarlyFrames) {
  fuses_ = true;
  const std::string inputs =
      text("inputs = {{ dark = {} }}\n", arrays_.add(Array::random({{5, 8, 12}, kFloat32}, random_)));
  const std::string toml =
      inputs +
      stages({"type = 'reduce', input = 'dark', name = 'd', output = true, op = 'mean', axes = [0]",
              "type = 'map', input = 'input', name = 'light', expr = 'x - d'", "type = 'select', index = '[2:20:3]'",
              "type = 'reduce', name = 'start', op = 'median', axes = [0]", "type = 'map', expr = 'light - start'",
              "type = 'demodulate', carrier = 'auto', radius = 0.2"});
  expect_runs_result(toml, Array::random({{40, 8, 12}, kFloat32}, random_), random_);

  fuses_ = false;
  expect_runs_result(toml, Array::random({{10, 8, 12}, kFloat32}, random_), random_);
}

TEST_P(Streams, CutAHeadShortAsARunDoes) {
  const std::string head = "type = 'select', index = '[:50]'";
  const std::string mean = "type = 'reduce', name = 'm', op = 'mean', axes = [0]";
  const std::string subtract = "type = 'map', expr = 'input - m'";
  for (const Index frames : {20, 60}) {
    for (const std::vector<std::string>& tables : std::vector<std::vector<std::string>>{
             {head},
             {"type = 'select', index = '[7:50:4, 1:]'", "type = 'fft', axes = [0]"},
             {head, mean, subtract},
             {head, mean, subtract, "type = 'reduce', op = 'median', axes = [0]"},
             {"type = 'transpose', order = [1, 0], name = 't', output = true", "type = 'select', index = '[:, 3:40]'"},
             {"type = 'select', index = '[:5]'", mean, subtract + ", name = 'y', output = true", head,
              "type = 'reduce', name = 'top', op = 'max', axes = [0]", "type = 'map', expr = 'y ./ top'"}})
      expect_runs_result(tables, {frames, 6});
  }
  const Array few = Array::random({{20, 6}, kFloat32}, random_);
  const auto close_early = [&](const std::vector<std::string>& tables) {
    const auto stream = open(lower_stream(stages(tables), few.spec));
    Caller(*stream, few).push_all(random_);
    return join(stream->warnings());
  };
  EXPECT_NE(close_early({head, mean, subtract}).find("is cut short"), std::string::npos);
  EXPECT_TRUE(fails_with("ended after 20 frames, which is too few for its select",
                         [&] { close_early({"type = 'select', index = '[30:50]'", mean, subtract}); }));
}

TEST_P(Streams, RunALastStageThatNeedsTheEndOnClosing) {
  for (const char* const last :
       {"type = 'reduce', op = 'median', axes = [0] }, { type = 'map', expr = 'x - sum'",
        "type = 'reduce', op = 'argmax', axes = [0]", "type = 'reduce', op = 'argmin', axes = [0, 2]",
        "type = 'fft', axes = [0]", "type = 'demean', axes = [0]", "type = 'rescale', per = 'all', to = 'float32'",
        "type = 'select', index = '[::-1]'", "type = 'select', index = '[-5:]'", "type = 'map', expr = 'x / size(0)'",
        "type = 'map', expr = 'input - sum'"}) {
    expect_runs_result({"type = 'coordinates', axis = 0, label = 't', scale = 0.5",
                        "type = 'reduce', name = 'sum', output = true, op = 'sum', axes = [0]",
                        "type = 'bin', input = 'input', name = 'few', output = true, factor = [2, 1, 1]", last},
                       {23, 4, 6});
  }
  expect_runs_result({"type = 'coordinates', axis = 0, label = 't', scale = 0.5", "type = 'fft', axes = [0]"}, {23});
  expect_runs_result({"type = 'transpose', order = [1, 2, 0]", "type = 'demean'"}, {23, 4, 6});
}

TEST_P(Streams, KeepWhatTheMemoryCannotHoldInScratchFiles) {
  const std::string toml = stages({"type = 'demean', axes = [0]"});
  const Array input = Array::random({{300, 32, 32}, kFloat32}, random_);
  const EngineSettings caps{.chunk_bytes = 16 * kKiB, .device_memory = 256 * kKiB, .host_memory = 512 * kKiB};
  const auto stream = open(lower_stream(toml, input.spec), caps);
  const std::vector<std::byte> bytes = input.bytes();
  // Nothing is pulled before the end.
  for (Index pushed = 0; pushed < 300;) pushed += stream->push(bytes.data() + pushed * 4 * kKiB, 300 - pushed, 0.001);
  stream->close();
  Caller caller(*stream, input);
  caller.take();
  EXPECT_TRUE(matches(caller.results[0], run(toml, input)));
  EXPECT_NE(join(stream->lowering().warnings).find("its result comes only on closing"), std::string::npos);
}

TEST_P(Streams, TellACudaStageEachFramesIndex) {
  if (GetParam() != Backend::cuda) GTEST_SKIP() << "the stage needs a GPU";
  const TemporaryFolder folder;
  std::ofstream(folder / "change.cu")
      << "__global__ void change(refocal::Chunk chunk) {\n"
         "  for (const refocal::Point p : chunk) p.out() = p.in(1, 0, 0) - p.in(-1, 0, 1) + p.index(0);\n}\n";
  for (const char* const boundary : {"zero", "reflect"}) {
    expect_runs_result({text("type = 'cuda', source = '{}', entry = 'change', halo = [1, 0, 1], boundary = '{}'",
                             (folder / "change.cu").string(), boundary)},
                       {30, 5, 7});
  }
}

TEST_P(Streams, ReduceAllFramesOnClosing) {
  for (const char* const op : {"mean", "sum", "max", "min", "std"}) {
    for (const char* const axes : {"[0]", "[0, 2]", "[0, 1, 2], keepdims = true"}) {
      Array input = Array::random({{37, 3, 70}, kFloat64}, random_);
      for (Number& value : input.values) value += 1e3;
      expect_runs_result(
          stages({text("type = 'reduce', op = '{}', axes = {}", op, axes), "type = 'map', expr = '2 * x'"}), input,
          random_);
    }
  }
  expect_runs_result({"type = 'select', index = '[::2]'", "type = 'reduce', op = 'std', axes = [0], ddof = 1"}, {21, 4},
                     kComplex64);
}

TEST_P(Streams, GiveEachResultAsSoonAsItsFramesHaveCome) {
  const Array input = Array::random({{12, 2}, kFloat32}, random_);
  const std::vector<std::pair<std::string, Shape>> cases{
      {"type = 'map', expr = '2 * x'", {1, 2, 3, 4, 5, 6}},
      {"type = 'convolve', kernel = [1, 2, 3, 4, 5], axes = [0]", {0, 0, 1, 2, 3, 4}},
      {"type = 'select', index = '[::3]'", {1, 1, 1, 2, 2, 2}},
      {"type = 'select', index = '[:-2:3]'", {0, 0, 1, 1, 1, 2}},
      {"type = 'frame', axis = 0, length = 3, step = 2", {0, 0, 1, 1, 2, 2}}};
  for (const auto& [table, counts] : cases) {
    const auto stream = open(lower_stream(stages({table}), input.spec), {.min_fused_elements = kUnlimited});
    Caller caller(*stream, input);
    for (const Index count : counts) {
      caller.push(1);
      caller.take();
      EXPECT_EQ(caller.results[0].spec.shape[0], count) << table;
    }
  }
}

TEST_P(Streams, GoOnBeyondTheirNominalLength) {
  const std::string toml =
      stages({"type = 'resample', axis = 0, factor = [2, 3]", "type = 'map', expr = 'x + index(0)'",
              "type = 'convolve', kernel = [1, -3, 2], axes = [0], boundary = 'reflect'"});
  const Array input = Array::random({{200'000}, kFloat64}, random_);
  const auto stream = open(lower_stream(toml, input.spec, 1));
  ASSERT_LT(stream->lowering().input().shape[0], 70'000);
  Caller caller(*stream, input);
  caller.push(200'000);
  stream->close();
  caller.take();
  EXPECT_LE(relative_error(caller.results[0], run(toml, input)), 1e-9);
}

TEST_P(Streams, StayUnderTheirCaps) {
  const std::string toml = stages({"type = 'median', size = [9, 1, 1]", "type = 'convolve', kernel = { box = 3 }"});
  const Array input = Array::random({{20, 64, 64}, kFloat32}, random_);
  const StreamLowering lowering = lower_stream(toml, input.spec);
  const auto stream = open(lowering, {.device_memory = 64 * kKiB, .host_memory = 400 * kKiB});
  EXPECT_LE(stream->plan().peak.device, 64 * kKiB);
  EXPECT_LE(stream->plan().peak.host, 400 * kKiB);
  Caller caller(*stream, input);
  caller.push_all(random_);
  EXPECT_TRUE(matches(caller.results[0], run(toml, input)));
  EXPECT_TRUE(
      fails_with("host_memory = 64", [&] { open(lowering, {.device_memory = 64 * kKiB, .host_memory = 64 * kKiB}); }));
}

TEST_P(Streams, LeaveMemoryFlatOverAMillionFrames) {
  const auto resident_pages = [] {
    Index size = 0;
    Index resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident;
  };
  if (resident_pages() == 0) GTEST_SKIP() << "this system has no /proc to tell the memory in use";
  const ArraySpec input{{1, 4, 8}, kFloat32};
  const auto stream = open(lower_stream(stages({"type = 'convolve', kernel = [1, 1, 1], axes = [0]"}), input),
                           {.chunk_bytes = 64 * kKiB});
  const std::vector<float> frame(32, 1);
  Index results = 0;
  Index early = 0;
  const auto pull = [&](double seconds) {
    for (const ResultBlock& block : stream->pull(seconds)) results += block.frames.size;
  };
  for (Index pushed = 0; pushed < 1'000'000;) {
    if (stream->push(frame.data(), 1, 0) == 0) {
      pull(kPatience);
    } else if (++pushed == 200'000) {
      early = resident_pages();
    }
  }
#ifndef __SANITIZE_ADDRESS__  // It holds freed memory back.
  EXPECT_LT(resident_pages() - early, 512) << "pages of 4 KiB, which is under 3 bytes a frame";
#endif
  stream->close();
  while (!stream->is_finished()) pull(kPatience);
  EXPECT_EQ(results, 1'000'000);
}

TEST_P(Streams, RefuseWhatNeedsTheEndAndIsNotLast) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"type = 'fft', axes = [0]", "this fft needs all of the stream's frames at once"},
      {"type = 'demean', axes = [0]", "put a frame stage before it"},
      {"type = 'rescale', per = 'all'", "this rescale needs all"},
      {"type = 'convolve', kernel = [1, 2], axes = [0], boundary = 'circular'", "choose another boundary"},
      {"type = 'select', index = '[::-1]'", "counts from the stream's last frame"},
      {"type = 'map', expr = 'x / size(0)'", "asks for the stream's size"},
      {"type = 'reshape', shape = [2, -1]", "put the -1 where the frames are counted"},
      {"type = 'reduce', name = 'm', op = 'mean', axes = [0] }, { type = 'map', expr = 'input - m'",
       "this map needs a result of all of the stream's frames"},
      {"type = 'map', expr = 'x + b', inputs = { b = [1, 2, 3] }", "against N x 4 x 6"}};
  for (const auto& [table, words] : cases)
    EXPECT_TRUE(fails_with(words, [&] {
      lower_stream(stages({table, "type = 'map', expr = '2 * x'"}), {{1, 4, 6}, kFloat32});
    })) << table;
}

REFOCAL_ON_EACH_BACKEND(Streams);

}  // namespace
}  // namespace refocal::test
