#include <fstream>

#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline_file.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

EngineSettings settings_of(const std::string& keys) {
  return Pipeline(parse_document("[engine]\n" + keys, {"p.toml", "/here"})).settings();
}

TEST(PipelineFile, GivesEveryEngineKey) {
  const EngineSettings settings = settings_of(
      "device = 'cuda:1'\nstreams = 4\nchunk = '16MiB'\nmemory = '1.5 gb'\nhost_memory = 4096\nscratch = "
      "'tmp'\nthreads = 8.0");
  EXPECT_EQ(settings.device, (DeviceChoice{Backend::cuda, {1}}));
  EXPECT_EQ(settings.streams, 4);
  EXPECT_EQ(settings.chunk_bytes, 16 * kMiB);
  EXPECT_EQ(settings.device_memory, 1'500'000'000);
  EXPECT_EQ(settings.host_memory, 4096);
  EXPECT_EQ(settings.scratch, "/here/tmp");
  EXPECT_EQ(settings.threads, 8);
  EXPECT_EQ(settings_of("streams = 'auto'").streams, std::nullopt);
  EXPECT_EQ(settings_of("chunk = '2\u00a0MiB'").chunk_bytes, 2 * kMiB);
}

TEST(PipelineFile, NamesSeveralGpus) {
  EXPECT_EQ(settings_of("device = 'cuda:2, 0,0'").device, (DeviceChoice{Backend::cuda, {2, 0, 0}}));
  EXPECT_EQ(settings_of("device = 'cuda:all'").device, (DeviceChoice{Backend::cuda, {}, true}));
  for (const std::string wrong : {"cuda:", "cuda:0,", "cuda:0,all", "cuda:0,-1", "cpu,cuda"})
    EXPECT_TRUE(fails_with("cuda:0,1", [&] { settings_of("device = '" + wrong + "'"); })) << wrong;
}

TEST(PipelineFile, HoldsUpTo256StagesAndNoShapeThatOverflows) {
  NoArrays no_arrays;
  const ArraySpec volume{{2048, 2048, 1024}, kFloat32};
  std::string toml;
  for (int pair = 0; pair < 128; ++pair)
    toml += "[[stage]]\ntype = 'fft'\n[[stage]]\ntype = 'transpose'\norder = [0]\n";
  EXPECT_LE(make_plan(lower(toml, volume, no_arrays).graph, {.caps = {kGiB, kGiB}}).peak.device, kGiB);
  EXPECT_TRUE(fails_with("may have 256 stages", [&] { lower(toml + "[[stage]]\ntype = 'fft'", volume, no_arrays); }));

  const std::string stack =
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 5e-7\nspacing = 1e-6\n"
      "distance = { from = 0, to = 1e-3, count = 65536 }\n";
  EXPECT_TRUE(fails_with("beyond the limit", [&] { lower(stack + stack, volume, no_arrays); }));
}

TEST(PipelineFile, IsRefusedWithTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nstrems = 4", R"(p.toml:3: [engine] has no option "strems"; did you mean "streams"?)"},
      {"streams = 0", "p.toml:2: streams must be a whole number from 1 to 64, not 0"},
      {"streams = 2.5", "not 2.5"},
      {"chunk = '16 meters'", "chunk must be a size"},
      {"chunk = 'MiB'", "chunk must be a size"},
      {"memory = -1", "memory must be a size"},
      {"device = 'gpu'", R"(not "gpu")"},
      {"streams = 2020-01-01", "is a date"},
      {"streams = ", "p.toml:2: this is not valid TOML"},
      {"device = cpu", "put text in quotes"},
      {R"(scratch = "D:\data")", "in single quotes"},
      {"streams = .5", "as in 0.5"},
      {"streams = [1 2]", "put commas between"},
      {"# \xB5m", "utf-8"},
      {"[[stage]]\ntpye = 'cast'", R"(p.toml:3: a stage has no option "tpye"; did you mean "type"?)"},
      {"[[stages]]", R"(did you mean "stage"?)"},
      {"[[stage]]\ntype = 'blur'", R"(p.toml:3: type must be "convolve")"},
      {"[[stage]]\nkernel = [1]", "needs type"},
      {"[[stage]]\ntype = 'focus'", R"(needs method = "angular-spectrum")"}};
  for (const auto& [keys, words] : cases) EXPECT_TRUE(fails_with(words, [&] { settings_of(keys); }));
}

TEST(PipelineFile, MayComeFromAWindowsEditor) {
  EXPECT_EQ(Pipeline(parse_document("\xEF\xBB\xBF[engine]\r\nstreams = 3 # \xC2\xB5m\r\n", {})).settings().streams, 3);
}

TEST(PipelineFile, TakesChangesAsTyped) {
  Value document = parse_document("[[stage]]\ntype = 'convolve'", {});
  const auto typed = [&](const std::string& words) {
    set_key(document, "stage.0.key", words, {"--set"});
    return document.find("stage")->items[0].find("key")->describe();
  };
  EXPECT_EQ(typed("-2e-3"), "-0.002");
  EXPECT_EQ(typed(".5"), "0.5");
  EXPECT_EQ(typed("true"), "true");
  EXPECT_EQ(typed("[1, 2]"), "[1, 2]");
  EXPECT_EQ(typed("my scan.h5:/kernel"), R"("my scan.h5:/kernel")");
  EXPECT_EQ(typed("7 #2.h5"), R"("7 #2.h5")");
  EXPECT_TRUE(fails_with("--set: there is no stage.1", [&] { set_key(document, "stage.1.key", "1", {"--set"}); }));
  EXPECT_TRUE(fails_with("has no keys", [&] { set_key(document, "stage.0.type.x", "1", {"--set"}); }));
  document = parse_document("[stage]\ntype = 'convolve'", {});
  set_key(document, "stage.0.kernel", "2", {"--set"});
  EXPECT_EQ(document.find("stage")->find("kernel")->number, 2);
}

TEST(PipelineFile, ChoosesThePrecision) {
  NamedArrays arrays;
  const auto result = [&](const std::string& keys, DType input) {
    return lower("[engine]\n" + keys, {{4}, input}, arrays).result().spec.dtype;
  };
  EXPECT_EQ(result("", {Scalar::int16}), kFloat32);
  EXPECT_EQ(result("", {Scalar::int32}), kFloat64);
  EXPECT_EQ(result("", {Scalar::int64}), DType{Scalar::int64});
  EXPECT_EQ(result("", kComplex128), kComplex128);
  EXPECT_EQ(result("precision = 'single'", kFloat64), kFloat32);
  EXPECT_EQ(result("precision = 'double'", {Scalar::int16, true}), kComplex128);
}

using Pipelines = StageTest;

TEST_P(Pipelines, WithNoStageConvertEveryType) {
  using enum Scalar;
  for (const Scalar scalar : {int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64}) {
    const bool is_unsigned = DType{scalar}.name().starts_with('u');
    const double extreme = is_unsigned ? std::ldexp(1.5, 8 * static_cast<int>(DType{scalar}.bytes()) - 1) : -100;
    const Array real{{{3}, {scalar}}, {0, 7, extreme}};
    EXPECT_EQ(run("", real).values, real.values);
    const Array complex{{{}, {scalar, true}}, {{extreme, 3}}};
    EXPECT_EQ(run("", complex).values, complex.values);
  }
}

TEST_P(Pipelines, WithNoStageConvertHalvesAndLogicals) {
  const auto converted = [&](Scalar scalar, const void* data) {
    std::array<float, 2> result{};
    MemorySource source({{2}, {scalar}}, data);
    MemorySink sink({{2}, kFloat32}, result.data());
    engine().prepare(lower("", source.spec(), arrays_).graph, {}).run(source, sink);
    return result;
  };
  EXPECT_EQ(converted(Scalar::float16, std::array<Half, 2>{{{0x3E00}, {0x8001}}}.data()),
            (std::array{1.5F, -0x1p-24F}));
  EXPECT_EQ(converted(Scalar::logical, std::array<Logical, 2>{{{0}, {255}}}.data()), (std::array{0.0F, 1.0F}));
}

/// From `refocal stages`, the manual and data/. Tests run in the project's root.
std::vector<Value> example_pipelines() {
  std::vector<Value> examples;
  for (const StageType& stage : stage_types()) examples.push_back(parse_document(stage.example_table(), {stage.type}));
  std::vector<std::filesystem::path> files{"README.md"};
  for (const char* folder : {"docs", "data"})
    files.insert(files.end(), std::filesystem::recursive_directory_iterator(folder), {});
  for (const std::filesystem::path& file : files) {
    // The gallery's pipelines are those in data/.
    if (is_directory(file) || mentions(file.generic_string(), "docs/gallery/")) continue;
    std::ifstream stream(file);
    const std::string content(std::istreambuf_iterator<char>(stream), {});
    if (file.extension() == ".toml") examples.push_back(read_document(file));
    for (std::size_t at = 0; (at = content.find("```toml\n", at)) != std::string::npos;) {
      at = content.find('\n', at);
      examples.push_back(parse_document(content.substr(at, content.find("```", at) - at), {file.string()}));
    }
  }
  return examples;
}

TEST_P(Pipelines, RunEveryExample) {
  const std::vector<Value> examples = example_pipelines();
  EXPECT_GT(examples.size(), stage_types().size());
  const Array frames = Array::random({{2, 16, 16}, kFloat32}, random_);
  const Array traces = Array::random({{2, 2, 2048}, kFloat32}, random_);
  for (const Value& example : examples) {
    const std::string toml = format_document(example);
    const Pipeline pipeline(example);
    // It needs a file. The tests of the demo and of microscopy run those in data/.
    if (mentions(toml, ".h5") || mentions(toml, ".tif")) continue;
    const Array& input = mentions(toml, "speed = ") || mentions(toml, "length = ") ? traces : frames;
    const auto attempt = [&] { return run(engine(), pipeline.lower(input.spec, arrays_), input, {}); };
    if (GetParam() == Backend::cpu && mentions(toml, R"(type = "cuda")")) {
      EXPECT_TRUE(fails_with("needs a GPU", attempt));
      continue;
    }
    const std::vector<Number> result = attempt().values;
    EXPECT_TRUE(!result.empty() && std::ranges::all_of(result, [](Number value) { return is_finite(value); })) << toml;
  }
}

TEST_P(Pipelines, WorkOnArraysInPinnedAndInDeviceMemory) {
  const Array input = Array::random({{3, 40, 150}, kComplex64}, random_);
  const reference::Convolution options{Array::random({{3, 3}, kFloat32}, random_), "same", "circular"};
  const Graph graph = lower(convolve_table(options, "direct", arrays_), input.spec, arrays_).graph;
  Device& device = engine().device();
  const MemoryKind own = device.backend() == Backend::cuda ? MemoryKind::device : MemoryKind::pageable;
  for (const MemoryKind kind : {MemoryKind::pinned, own}) {
    for (const Index chunk : {Index{1}, 48 * kKiB}) {
      const Index bytes = input.spec.bytes();
      const Buffer memory = kind == MemoryKind::pinned ? device.allocate_pinned(2 * bytes) : device.allocate(2 * bytes);
      std::vector<std::byte> host = input.bytes();
      device.copy_now(host.data(), memory.data(), bytes);
      MemorySource source(input.spec, memory.data(), kind);
      MemorySink sink(input.spec, memory.data() + bytes, kind);
      const RunReport report = engine().prepare(graph, {.chunk_bytes = chunk}).run(source, sink);
      EXPECT_EQ(report.busy(Phase::read) + report.busy(Phase::write), 0);
      device.copy_now(memory.data() + bytes, host.data(), bytes);
      EXPECT_TRUE(matches(Array::from_bytes(input.spec, host.data()), reference::convolve(input, options)));
    }
  }
}

REFOCAL_ON_EACH_BACKEND(Pipelines);

}  // namespace
}  // namespace refocal::test
