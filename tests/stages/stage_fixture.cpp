#include "tests/stages/stage_fixture.hpp"

#include "engine/core/error.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "stages/pipeline_file.hpp"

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
  std::vector<std::string> distances;
  for (const double distance : options.distances) distances.push_back(text("{}", distance));
  return text(
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = {}\nindex = {}\nspacing = [{}, {}]\n"
      "pad = '{}'\ndistance = {}\n",
      options.wavelength, options.index, options.dy, options.dx, options.pad,
      options.stack ? text("[{}]", join(distances)) : distances.at(0));
}

Array StageTest::run(const std::string& toml, const Array& input, const EngineSettings& settings) {
  return run(engine(), lower(toml, input.spec, arrays_), input, settings);
}

Array StageTest::run(Engine& on, const Lowering& lowering, const Array& input, const EngineSettings& settings) {
  Job job = on.prepare(lowering.graph, settings);
  plan_ = job.plan();
  return run_lowered(std::move(job), lowering, input, report_);
}

Array run_lowered(Job job, const Lowering& lowering, const Array& input, RunReport& report) {
  const std::vector<std::byte> stored = input.bytes();
  const ArraySpec spec = lowering.spec();
  std::vector<std::byte> result(spec.bytes(), std::byte{0xFF});
  MemorySource source(input.spec, stored.data());
  MemorySink sink(spec, result.data());
  Monitor silent;
  report = job.run(lowering.sources(source), {&sink}, silent);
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
