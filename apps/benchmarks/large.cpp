// The C++ half of large.py: runs one job on generated data, checks it, and prints one JSON object.

#include <nlohmann/json.hpp>

#include <iostream>

#include "apps/benchmarks/pattern.hpp"
#include "apps/benchmarks/planted.hpp"
#include "engine/engine.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/formats/hdf5/output/result_file.hpp"
#include "io/input.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::benchmark {
namespace {

using nlohmann::json;

template <class Check>
json run_checked(const std::string& stages, Source&& source, const json& order) {
  const Pipeline pipeline(parse_document(text("[engine]\n{}\n{}", order["engine"].get<std::string>(), stages), {}));
  NoArrays no_arrays;
  const Lowering lowering = pipeline.lower(source.spec(), no_arrays);
  Engine engine(pipeline.settings());
  Job job = engine.prepare(lowering.graph, pipeline.settings());
  Check check(lowering.result().spec);
  const RunReport report = job.run(source, check);
  return {{"seconds", report.seconds},
          {"passes", job.plan().passes.size()},
          {"scratch_bytes", job.plan().scratch_file_bytes},
          {"verdict", check.verdict()}};
}

void copy_planes(Source& source, Sink& sink) {
  const std::unique_ptr<Executor> executor = make_tbb_executor(available_threads());
  Region plane = whole(source.spec().shape);
  plane[0].size = 1;
  std::vector<std::byte> bytes(source.spec().bytes() / source.spec().shape[0]);
  for (; plane[0].begin < source.spec().shape[0]; ++plane[0].begin) {
    source.read(plane, {bytes.data(), plane}, *executor);
    sink.write({bytes.data(), plane}, *executor);
  }
}

json carry_out(const json& order) {
  const std::string job = order.at("job");
  const Shape shape = order.value("shape", Shape{});
  if (job == "convolve") return run_checked<PatternCheck>(pattern_pipeline(), PatternSource(shape), order);
  if (job == "stolt") return run_checked<PlantedCheck>(planted_pipeline(), PlantedScan(shape), order);
  const Address file{order.at("file").get<std::string>()};
  if (job == "plant") {
    PlantedScan scan(shape);
    hdf5::ResultFile result(file, {scan.spec()}, {.sync = false});
    copy_planes(scan, result.sink());
    result.commit();
    return {{"pipeline", planted_pipeline()}};
  }
  REFOCAL_CHECK(job == "inspect");
  const std::unique_ptr<Source> image = open_input(file).source;
  PlantedCheck check(image->spec());
  copy_planes(*image, check);
  return {{"verdict", check.verdict()}};
}

}  // namespace
}  // namespace refocal::benchmark

int main() try {
  std::cout << refocal::benchmark::carry_out(nlohmann::json::parse(std::cin)) << '\n';
} catch (const std::exception& error) {
  std::cerr << "refocal_large: " << error.what() << '\n';
  return 1;
}
