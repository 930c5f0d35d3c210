#pragma once

#include "pipeline/pipeline_file.hpp"
#include "runner/stream_run.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/async_device.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {

inline constexpr double kPatience = 60;

inline std::string stages(const std::vector<std::string>& tables) {
  return "stage = [{ " + join(tables, " }, { ") + " }]";
}

inline std::vector<StreamOutput> outputs_of(const StreamRun& run) { return run.outputs(); }

inline std::vector<StreamOutput> outputs_of(const LiveJob& job) {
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
  Caller(Run& job, const Array& input) : job_(job), bytes_(input.bytes()), frame_(input.spec.frame()) {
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
    return Pipeline(parse_document(toml, {})).lower_stream(input.frame(), arrays_, {}, max_length);
  }

  std::unique_ptr<StreamRun> open(StreamLowering lowering, EngineSettings settings = {}) {
    settings.device = {GetParam()};
    return std::make_unique<StreamRun>(std::move(lowering), settings, silent_);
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
    const std::vector<Array> expected = run_all(whole, input);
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

  Monitor silent_;
  /// Compiling takes long, so few tests do it.
  bool fuses_ = false;
};

}  // namespace refocal::test
