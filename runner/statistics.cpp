#include "runner/statistics.hpp"

#include <deque>

#include "engine/runtime/memory_endpoint.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"
#include "pipeline/graph_builder.hpp"
#include "runner/statistics_reduction.hpp"

namespace refocal {
namespace {

/// Its outputs are the Totals, in their order.
class StatisticsStep final : public StatelessStep {
 public:
  explicit StatisticsStep(const ArraySpec& input) : StatelessStep(sign(input.shape)), dtype_(input.dtype) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return ReductionLayout::scratch_bytes<Totals>(element_count(tile));
  }

 private:
  static Signature sign(const Shape& shape) {
    using enum Accumulation;
    Signature signature = Signature::elementwise("statistics", shape, {});
    signature.outputs.clear();
    for (const Accumulation how : {min, max, sum, sum, sum, sum})
      signature.outputs.push_back({{Scalar::float64}, {}, how});
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const auto to = [&](std::size_t output) { return launch.outputs[output].as<double>(); };
    visit_working(dtype_, [&]<class T>(T) {
      run_reduction(stream, {1, element_count(shape_of(launch.domain))},
                    StatisticsReduction<T>{launch.inputs[0].as<T>(), to(0), to(1), to(2), to(3), to(4), to(5)},
                    launch.scratch);
    });
  }

  DType dtype_;
};

}  // namespace

Statistics measure(Source& source, Engine& engine, EngineSettings settings, Monitor& monitor) {
  const ArraySpec& spec = source.spec();
  Totals all;
  if (spec.elements() > 0) {
    NoArrays no_arrays;
    GraphBuilder builder(std::nullopt, no_arrays);
    const ArrayId values = builder.to_working(builder.add_main_input(spec));
    builder.graph.outputs = builder.graph.add(std::make_shared<StatisticsStep>(builder.spec(values)), {values});
    std::deque<MemorySink> owned;
    std::vector<Sink*> sinks;
    for (double* const total : {&all.min, &all.max, &all.real_sum, &all.imaginary_sum, &all.nans, &all.infinities})
      sinks.push_back(&owned.emplace_back(ArraySpec{{}, {Scalar::float64}}, total));
    settings.input_layouts = {source.chunk_layout()};
    engine.prepare(builder.graph, settings).run({&source}, sinks, monitor);
  }
  const double finite = static_cast<double>(spec.elements()) - all.nans - all.infinities;
  if (finite == 0) all.min = all.max = std::nan("");
  return {all.min, all.max, finite == 0 ? all.min : Number(all.real_sum, all.imaginary_sum) / finite,
          static_cast<Index>(all.nans), static_cast<Index>(all.infinities)};
}

}  // namespace refocal
