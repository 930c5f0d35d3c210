#include "tests/stages/stage_fixture.hpp"

#include <deque>

#include "engine/core/error.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/readings.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {

std::string NamedArrays::add(const Array& array) {
  const std::string name = text("array {}", arrays_.size());
  arrays_[name] = {array.spec, array.bytes()};
  return text("'{}'", name);
}

std::unique_ptr<Source> NamedArrays::open(const std::string& address, const std::filesystem::path& /*folder*/) {
  if (!arrays_.contains(address)) throw InputError("no such array");
  return std::make_unique<MemorySource>(arrays_[address].first, arrays_[address].second.data());
}

Lowering lower(const std::string& toml, const ArraySpec& input, ArrayLoader& loader) {
  return Pipeline(parse_document(toml, {"p.toml"})).lower(input, loader);
}

std::string convolve_table(const reference::Convolution& options, const std::string& method, NamedArrays& arrays) {
  const Shape axes(options.axes.begin(), options.axes.end());
  return text(
      "[[stage]]\ntype = 'convolve'\nkernel = {}\nshape = '{}'\nboundary = '{}'\ncorrelate = {}\nmethod = '{}'\n{}\n",
      arrays.add(options.kernel), options.shape, options.boundary, options.correlate, method,
      axes.empty() ? "" : "axes = " + format_position(axes));
}

std::string focus_table(const reference::AngularSpectrum& options) {
  return text(
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = {}\nindex = {}\nspacing = [{}, {}]\n"
      "pad = '{}'\ndistance = {}\n",
      options.wavelength, options.index, options.dy, options.dx, options.pad,
      options.stack ? list_of(options.distances) : text("{}", options.distances.at(0)));
}

std::string recording_keys(const reference::Recording& recording) {
  std::string keys =
      text("sample_rate = {}\nstart_time = {}\ncarrier = {}\n", recording.rate, recording.start, recording.carrier);
  if (const auto& band = recording.band)
    keys += text("band = [{}, {}]\ntaper = {}\n", (*band)[0], (*band)[1], (*band)[2]);
  return keys;
}

std::string list_of(const std::vector<double>& numbers) {
  std::vector<std::string> items;
  for (const double number : numbers) items.push_back(text("{}", number));
  return text("[{}]", join(items));
}

void expect_refusals(const std::string& shared, const ArraySpec& input,
                     const std::vector<std::pair<std::string, std::string>>& cases) {
  NoArrays no_arrays;
  for (const auto& [keys, words] : cases) {
    EXPECT_TRUE(fails_with(words, [&] { lower(text("[[stage]]\n{}\n{}", shared, keys), input, no_arrays); })) << keys;
  }
}

std::vector<Array> StageTest::run_however_cut(const std::string& toml, const Array& input) {
  const Lowering lowering = lower(toml, input.spec, arrays_);
  const MemoryUse least = min_memory(lowering.graph);
  return {run(engine(), lowering, input, {}), run(engine(), lowering, input, {.streams = 3, .chunk_bytes = 512}),
          run(engine(), lowering, input, {.device_memory = least.device + least.device / 2})};
}

Array StageTest::run(const std::string& toml, const Array& input, const EngineSettings& settings) {
  return run(engine(), lower(toml, input.spec, arrays_), input, settings);
}

Array StageTest::run(Engine& on, const Lowering& lowering, const Array& input, const EngineSettings& settings) {
  // The tests' arrays are too small for generated kernels, and compiling for all of them takes minutes.
  EngineSettings chosen = settings;
  if (std::getenv("REFOCAL_FUSE_ALL") != nullptr && chosen.min_fused_elements != kUnlimited)
    chosen.min_fused_elements = 1;
  Job job = on.prepare(lowering.graph, chosen);
  plan_ = job.plan();
  return run_lowered(std::move(job), lowering, input, report_, &readings_);
}

std::vector<Array> StageTest::run_all(const Lowering& lowering, const Array& input, const EngineSettings& settings) {
  const std::vector<std::byte> stored = input.bytes();
  MemorySource source(input.spec, stored.data());
  std::deque<std::vector<std::byte>> memory;
  std::deque<MemorySink> sinks;
  std::vector<Sink*> all;
  for (const ArrayId array : lowering.graph.outputs) {
    const ArraySpec& spec = lowering.graph.arrays[array];
    all.push_back(&sinks.emplace_back(spec, memory.emplace_back(spec.bytes(), std::byte{0xFF}).data()));
  }
  Job job = engine().prepare(lowering.graph, settings);
  plan_ = job.plan();
  Monitor silent;
  report_ = job.run(lowering.sources(source), all, silent);
  std::vector<Array> results;
  for (const MemorySink& sink : sinks) results.push_back(Array::from_bytes(sink.spec(), memory[results.size()].data()));
  return results;
}

Array run_lowered(Job job, const Lowering& lowering, const Array& input, RunReport& report,
                  std::vector<Reading>* further) {
  const std::vector<std::byte> stored = input.bytes();
  const ArraySpec spec = lowering.result().spec;
  std::vector<std::byte> result(spec.bytes(), std::byte{0xFF});
  MemorySource source(input.spec, stored.data());
  MemorySink sink(spec, result.data());
  Monitor silent;
  Readings readings(lowering);
  report = job.run(lowering.sources(source), readings.sinks({&sink}), silent);
  if (further != nullptr) *further = readings.all();
  return Array::from_bytes(spec, result.data());
}

testing::AssertionResult StageTest::matches(const Array& result, const Array& expected) {
  DType wanted = expected.spec.dtype;
  if (!is_working(wanted.scalar)) wanted.scalar = Scalar::float32;
  if (result.spec != ArraySpec{expected.spec.shape, wanted}) {
    return testing::AssertionFailure() << result.spec.describe() << " instead of " << expected.spec.describe();
  }
  const double error = relative_error(result, expected);
  if (error <= tolerance(result.spec.dtype)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "relative error " << error << " in " << result.spec.describe();
}

}  // namespace refocal::test
