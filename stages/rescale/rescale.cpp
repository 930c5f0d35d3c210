#include "stages/rescale/rescale.hpp"

#include "engine/fusion/type_name.hpp"
#include "ops/elementwise/cast.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/options/type_option.hpp"
#include "stages/rescale/rescale_kernels.hpp"

namespace refocal {
namespace {

constexpr std::string_view kRescaleMath =
#include "rescale_math.inc"
    ;

class FindRange final : public StatelessStep {
 public:
  FindRange(const ArraySpec& input, const std::vector<std::size_t>& kept, bool by_magnitude)
      : StatelessStep(sign(input, kept)), dtype_(input.dtype), by_magnitude_(by_magnitude) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return ReductionLayout::scratch_bytes<RangeReduction<double>::Total>(element_count(tile));
  }

 private:
  static Signature sign(const ArraySpec& input, const std::vector<std::size_t>& kept) {
    const DType level{input.dtype.scalar};
    Signature signature = Signature::elementwise("extremes", input.shape, level);
    signature.outputs = {{level, kept, Accumulation::min}, {level, kept, Accumulation::max}};
    signature.position_free = true;
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Grouping grouping(shape_of(launch.domain), signature().outputs[0].axes);
    visit_working(dtype_, [&]<class T>(T) {
      run_reduction(stream, grouping.layout(),
                    RangeReduction<T>{grouping.of<T>(launch.inputs[0]), by_magnitude_,
                                      launch.outputs[0].as<RealOf<T>>(), launch.outputs[1].as<RealOf<T>>()},
                    launch.scratch);
    });
  }

  DType dtype_;
  bool by_magnitude_;
};

/// Its inputs are the array, and the lows and highs, which have its axes `kept`.
class Rescale final : public StatelessStep {
 public:
  Rescale(const ArraySpec& input, const std::vector<std::size_t>& kept, const Rescaling<double>& rescaling)
      : StatelessStep(sign(input, kept)), dtype_(input.dtype), kept_(kept), rescaling_(rescaling) {}

  [[nodiscard]] std::optional<Term> term() const override {
    const DType result{dtype_.scalar};
    return Term{
        Term::Formula{.result = result,
                      .body = text("return Rescaling<{}>{{numbers[0], numbers[1], numbers[2]}}.apply(x0, x1, x2, {});",
                                   type_name(result), rescaling_.per_decade > 0),
                      .headers = {kRescaleMath},
                      .numbers = {rescaling_.per_decade, rescaling_.black, rescaling_.contrast},
                      .size = 50},
        {Term::input(0), Term::input(1), Term::input(2)}};
  }

 private:
  static Signature sign(const ArraySpec& input, const std::vector<std::size_t>& kept) {
    Signature signature = Signature::elementwise("rescale", input.shape, {input.dtype.scalar});
    signature.inputs.resize(3, following(kept));
    signature.position_free = true;
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const StridedIndex strided = broadcast_index(shape_of(launch.domain), kept_);
    visit_working(dtype_, [&]<class T>(T) {
      using Real = RealOf<T>;
      const Rescaling<Real> rescaling{static_cast<Real>(rescaling_.per_decade), static_cast<Real>(rescaling_.black),
                                      static_cast<Real>(rescaling_.contrast)};
      for_each_row(stream, strided.rows(), strided.columns(),
                   RescaleKernel<T>{strided, rescaling, launch.inputs[0].as<T>(), launch.inputs[1].as<Real>(),
                                    launch.inputs[2].as<Real>(), launch.outputs[0].as<Real>()});
    });
  }

  DType dtype_;
  std::vector<std::size_t> kept_;
  Rescaling<double> rescaling_;
};

/// The axes along which each index has a range of its own.
std::vector<std::size_t> frame_axes(const Variable& input, const Options& options, const GraphBuilder& builder) {
  const std::size_t rank = builder.spec(input.array).rank();
  const Value* const axes = options.find("axes");
  if (axes != nullptr && options["per"].is("all")) axes->fail(R"(axes has no meaning with per = "all")");
  if (axes != nullptr && options.find("range") != nullptr) axes->fail("axes has no meaning with range");
  if (options["per"].is("all") || options.find("range") != nullptr) return {};
  if (axes != nullptr) {
    refuse_place_of_planes(*axes, input, builder);
    return other_axes(as_axes(*axes, rank), rank);
  }
  if (rank > 2) refuse_colour_last(options.all(), input, builder);
  return other_axes({}, std::max<std::size_t>(rank, 2) - 2);
}

StageResult lower_rescale(const Variable& input, const Options& options, GraphBuilder& builder) {
  const Scalar to = options["to"].is("auto") ? builder.precision : as_scalar(options["to"]);
  const Value* const decibels = options.find("db");
  Rescaling<double> rescaling{.per_decade = decibels != nullptr ? 20 / decibels->number : 0};
  visit_scalar(to, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      rescaling.black = static_cast<double>(std::numeric_limits<T>::min());
      rescaling.contrast = static_cast<double>(std::numeric_limits<T>::max()) - rescaling.black;
    }
  });
  const std::vector<std::size_t> kept = frame_axes(input, options, builder);

  const ArrayId samples = builder.to_working(input.array);
  const ArraySpec spec = builder.spec(samples);
  std::vector<ArrayId> ends;
  if (const Value* const range = options.find("range")) {
    const auto [low, high] = as_interval(*range);
    if (low >= high) range->refuse("[low, high], with low below high");
    if (decibels != nullptr && high <= 0) range->refuse("in the input's own units, and end above 0");
    for (const double end : {low, high}) {
      ends.push_back(builder.converted(builder.add_constant({{}, {Scalar::float64}}, {end}), {builder.precision}));
    }
  } else {
    ends = builder.graph.add(std::make_shared<FindRange>(spec, kept, decibels != nullptr), {samples});
    builder.graph.suggest_pass_boundary();
  }
  const ArrayId levels = builder.apply(std::make_shared<Rescale>(spec, kept, rescaling), {samples, ends[0], ends[1]});
  if (to == builder.precision) return {levels, input.axes};
  return {add_cast(builder.graph, levels, builder.precision, to, Saturation::intended), input.axes};
}

std::vector<std::string> result_types() {
  std::vector<std::string> names = type_words();
  names.insert(names.begin(), "auto");
  return names;
}

}  // namespace

StageType rescale_stage() {
  using enum Option::Kind;
  return {
      .type = "rescale",
      .group = "Arithmetic and conversion",
      .summary = "Scales values for display, to the range 0 to 1 or to the full range of an integer type.",
      .help = "Values outside the range are clipped. For complex input, the magnitude is scaled.",
      .options =
          {
              {.name = "to",
               .kind = choice,
               .help = R"(the type of the result. `"auto"` is floating point, in the precision that the pipeline )"
                       "computes in",
               .words = result_types()},
              {.name = "range",
               .kind = interval,
               .help = R"(the input values `[low, high]` that become the two ends of the result's range. `"auto"` )"
                       "takes the smallest and the largest finite value",
               .fallback = Value::of("auto"),
               .takes_any_unit = true},
              {.name = "db",
               .kind = positive,
               .help = "uses a logarithmic scale, which spans this many decibels below the high end of `range`. The "
                       "low end is then ignored"},
              {.name = "per",
               .kind = choice,
               .help = "whether the smallest and the largest value are found for each frame or for the whole array. "
                       R"(`"all"` may have to read the input twice)",
               .words = {"frame", "all"}},
              {.name = "axes", .kind = axes, .help = "the axes that make up one frame. Default: the last two axes"},
          },
      .positional = {"to"},
      .example = {"db = 50\nto = \"uint8\"\n"},
      .see_also = {"cast"},
      .lower = lower_rescale,
  };
}

}  // namespace refocal
