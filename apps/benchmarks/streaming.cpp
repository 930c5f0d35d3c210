// The C++ half of streaming.py: times Refocal and the copies-only ceiling, and prints one JSON object a line.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>

#include "apps/benchmarks/copy_ceiling.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/engine.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "engine/platform/uncached_copy.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::benchmark {
namespace {

using nlohmann::json;

/// Finds, from the streams' events, for how long H2D, compute and D2H ran together.
class OverlapMonitor final : public Monitor {
 public:
  void span(const Span& span) override {
    if (span.phase == Phase::read || span.phase == Phase::write) return;
    edges_.push_back({span.begin, span.phase, 1});
    edges_.push_back({span.end, span.phase, -1});
  }

  /// Seconds with none, one, two and all three of them under way.
  [[nodiscard]] std::array<double, 4> seconds_by_count() {
    std::ranges::sort(edges_, {}, &Edge::time);
    std::array<double, 4> seconds{};
    std::array<int, kPhases.size()> under_way{};
    for (std::size_t i = 0; i + 1 < edges_.size(); ++i) {
      under_way.at(static_cast<std::size_t>(edges_[i].phase)) += edges_[i].change;
      seconds.at(std::ranges::count_if(under_way, [](int chunks) { return chunks > 0; })) +=
          edges_[i + 1].time - edges_[i].time;
    }
    return seconds;
  }

 private:
  struct Edge {
    double time;
    Phase phase;
    int change;
  };

  std::vector<Edge> edges_;
};

/// What streaming.py asks for. The output is "new" for each run, or "reused", or with the input "pinned".
class Benchmark {
 public:
  explicit Benchmark(const json& order)
      : order_(order),
        spec_{order["shape"].get<Shape>(), {Scalar::float32, true}},
        kind_(order["memory"] == "pinned" ? MemoryKind::pinned : MemoryKind::pageable),
        input_(allocate()),
        output_(allocate()) {
    std::ifstream file(order["input"].get<std::string>(), std::ios::binary);
    if (!file.read(input_.as<char>(), spec_.bytes())) throw InputError("cannot read the input");
  }

  void time_refocal(const json& variant) {
    Value document = parse_document(order_["pipeline"].get<std::string>(), {});
    for (const auto& [key, value] : variant["engine"].items()) set_key(document, "engine." + key, value.dump(), {});
    const Pipeline pipeline(document);
    NoArrays no_arrays;
    const Graph graph = pipeline.lower(spec_, no_arrays).graph;
    Engine engine(pipeline.settings());
    // As the peers' buffers and constants are, this is made outside the timing.
    Job job = engine.prepare(graph, pipeline.settings());
    MemorySource source(spec_, input_.data(), kind_);

    json runs;
    for (int repeat = 0; repeat < order_["repeats"]; ++repeat) {
      OverlapMonitor monitor;
      const double start = begin_run();
      MemorySink sink(spec_, output_.data(), kind_);
      const RunReport report = job.run({&source}, {&sink}, monitor);
      runs.push_back(
          {{"seconds", now() - start}, {"busy", report.busy_seconds}, {"together", monitor.seconds_by_count()}});
    }
    save_checked_frames(variant["frames_file"].get<std::string>());
    std::cout << json{{"variant", variant}, {"runs", runs}} << '\n';
  }

  void time_ceiling(Index piece_bytes) {
    const auto report = [&](const char* by, const auto& ceiling) {
      std::cout << json{{"piece_bytes", piece_bytes}, {"by", by}, {"runs", time_copies(ceiling)}} << '\n';
    };
    if (kind_ == MemoryKind::pinned) return report("DMA", PinnedCeiling(piece_bytes));
    // Which is the faster depends on the host.
    const auto cached_copy = [](std::byte* to, const std::byte* from, Index bytes) { std::memcpy(to, from, bytes); };
    report("memcpy", CopyCeiling(available_threads(), piece_bytes, cached_copy));
    report("uncached", CopyCeiling(available_threads(), piece_bytes, uncached_copy));
  }

 private:
  [[nodiscard]] Index frame_bytes() const { return spec_.bytes() / spec_.shape[0]; }

  [[nodiscard]] Buffer allocate() {
    return kind_ == MemoryKind::pinned ? gpu_.device().allocate_pinned(spec_.bytes())
                                       : platform::allocate_pages(spec_.bytes());
  }

  /// Returns the time from which the run counts.
  double begin_run() {
    if (order_["memory"] != "new") {
      for (const Index frame : order_["checked_frames"].get<Shape>())
        std::memset(output_.data() + frame * frame_bytes(), 0, frame_bytes());
      return now();
    }
    output_ = {};
    const double start = now();
    output_ = allocate();
    return start;
  }

  template <class Ceiling>
  json time_copies(const Ceiling& ceiling) {
    json runs;
    for (int repeat = 0; repeat < order_["repeats"]; ++repeat) {
      const double start = begin_run();
      ceiling.copy(input_.data(), output_.data(), spec_.bytes());
      runs.push_back({{"seconds", now() - start}});
    }
    if (std::memcmp(input_.data(), output_.data(), spec_.bytes()) != 0) throw RunError("the copy is wrong");
    return runs;
  }

  void save_checked_frames(const std::string& path) const {
    std::ofstream file(path, std::ios::binary);
    for (const Index frame : order_["checked_frames"].get<Shape>())
      file.write(output_.as<char>() + frame * frame_bytes(), frame_bytes());
    if (!file.flush()) throw RunError("cannot write " + path);
  }

  const json& order_;
  ArraySpec spec_;
  MemoryKind kind_;
  Engine gpu_{{.device = {Backend::cuda}}};
  Buffer input_;
  Buffer output_;
};

}  // namespace
}  // namespace refocal::benchmark

int main() try {
  const nlohmann::json order = nlohmann::json::parse(std::cin);
  refocal::benchmark::Benchmark benchmark(order);
  for (const auto& variant : order["variants"]) benchmark.time_refocal(variant);
  for (const auto& piece_bytes : order["ceiling_pieces"]) benchmark.time_ceiling(piece_bytes);
} catch (const std::exception& error) {
  std::cerr << "refocal_benchmark: " << error.what() << '\n';
  return 1;
}
