#include "stages/convolve/convolve.hpp"

#include <numeric>

#include "engine/core/text.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "pipeline/working_axis.hpp"
#include "stages/convolve/bank.hpp"
#include "stages/convolve/direct.hpp"
#include "stages/convolve/kernel.hpp"
#include "stages/convolve/overlap_save.hpp"

namespace refocal {
namespace {

enum class Extent : std::uint8_t { same, full, valid };
enum class Method : std::uint8_t { automatic, direct, separable, fft };

/// Turns a kernel, or one line of it, into a filter as the options ask.
class FilterMaker {
 public:
  explicit FilterMaker(const Options& options)
      : extent_(options.choice<Extent>("shape")),
        boundary_(options.choice<Boundary>("boundary")),
        correlate_(options["correlate"].flag),
        is_bank_(options["bank"].flag) {}

  /// `axes` has the input's axis for each of the kernel's. A kernel without values gives a filter that can be costed.
  [[nodiscard]] Filter make(const ArraySpec& input, const HostArray& kernel,
                            const std::vector<std::size_t>& axes) const {
    Filter filter{.windowing = {.input = input}, .taps = {.complex = kernel.complex}};
    const Shape kernel_strides = dense_strides(kernel.shape);
    Shape strides;
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
      const std::size_t own = std::ranges::find(axes, axis) - axes.begin();
      if (own == axes.size()) continue;
      // An axis with one tap needs no window. But a filter needs one, and a bank puts its axis before the first.
      const bool is_needed = is_bank_ ? filter.windowing.windows.empty() : element_count(kernel.shape) == 1 && own == 0;
      if (kernel.shape[own] == 1 && !is_needed) continue;
      filter.windowing.windows.push_back(window(axis, input.shape[axis], kernel.shape[own]));
      filter.taps.shape.push_back(kernel.shape[own]);
      strides.push_back(kernel_strides[own]);
    }
    const Index count = std::ssize(kernel.values);
    for (Index tap = 0; tap < count; ++tap) {
      const Shape position = position_of(tap, filter.taps.shape);
      const Index offset = std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
      // A filter correlates, so it is convolution that flips the kernel.
      filter.taps.values.push_back(correlate_ ? std::conj(kernel.values[offset]) : kernel.values[count - 1 - offset]);
    }
    return filter;
  }

  /// The slowest axis goes first, so that a halo that wraps along it is read straight from the input.
  [[nodiscard]] std::vector<Filter> make_chain(ArraySpec input, const std::vector<HostArray>& lines,
                                               const std::vector<std::size_t>& axes) const {
    std::vector<Filter> chain;
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
      const std::size_t own = std::ranges::find(axes, axis) - axes.begin();
      if (own < axes.size()) input = chain.emplace_back(make(input, lines[own], {axis})).result();
    }
    for (Filter& filter : chain) filter.passes = static_cast<int>(chain.size());
    return chain;
  }

 private:
  [[nodiscard]] AxisWindow window(std::size_t axis, Index samples, Index taps) const {
    if (extent_ == Extent::full) return {axis, {1 - taps, taps, boundary_}, samples + taps - 1};
    if (extent_ == Extent::same) return {axis, {(1 - taps) / 2, taps, boundary_}, samples};
    return {axis, {0, taps}, std::max<Index>(samples - taps + 1, 0)};
  }

  Extent extent_;
  Boundary boundary_;
  bool correlate_;
  bool is_bank_;
};

double cost(const std::vector<Filter>& chain) {
  double total = 0;
  for (const Filter& filter : chain) total += std::min(direct_cost(filter), overlap_save_cost(filter));
  return total;
}

/// The option `axes`, or null for the last ones. "auto" finds a single axis, so it leaves a wider kernel on those.
const Value* named_axes(const Options& options, const Kernel& kernel) {
  const Value* const named = options.find("axes");
  return named != nullptr && named->is("auto") && kernel.shape().size() > 1 ? nullptr : named;
}

std::vector<std::size_t> read_axes(const Options& options, const Kernel& kernel, const ArraySpec& input) {
  const std::size_t count = kernel.shape().size();
  const std::string shown = "a kernel of " + options["kernel"].origin.show(kernel.shape());
  require_axes(options["kernel"], shown, count, input);
  std::vector<std::size_t> axes(count);
  std::iota(axes.begin(), axes.end(), input.rank() - count);
  if (const Value* const named = named_axes(options, kernel)) {
    axes = as_axes_of(*named, input.shape);
    if (axes.size() != count)
      named->fail(text("axes must be a list of {} for {}, and has {}", count, shown, axes.size()));
  }
  return axes;
}

bool looks_like_colour_last(const Shape& shape) {
  constexpr Index kSmallestImage = 16;
  return shape.size() >= 3 && (shape.back() == 3 || shape.back() == 4) &&
         std::min(shape[shape.size() - 2], shape[shape.size() - 3]) >= kSmallestImage;
}

/// An input that names its colour is refused. A bare array is only warned of, as its shape may mean something else.
void check_colour(const Variable& input, const Options& options, const Kernel& kernel, GraphBuilder& builder) {
  // A kernel of (y, x, 1) is made for such an image.
  if (kernel.shape().size() == 3 && kernel.shape().back() == 1) return;
  if (const Value* const axes = named_axes(options, kernel)) {
    refuse_colour_in(*axes, input, builder);
    return;
  }
  refuse_colour_last(options.all(), input, builder);
  const Shape shape = builder.spec(input.array).shape;
  if (kernel.shape().back() == 1 || !looks_like_colour_last(shape)) return;
  const Origin& origin = options.all().origin;
  builder.warnings.push_back(options.all().located(text(
      "convolve mixes the {} of {}; if that is colour, set {}", origin.column_major ? "first dimension" : "last axis",
      origin.show(shape), origin.column_major ? "'Axes' to [2 3]" : "axes = [-3, -2]")));
}

/// One filter, or one an axis.
std::vector<Filter> choose_filters(const Options& options, const Kernel& kernel, const ArraySpec& input) {
  const std::vector<std::size_t> axes = read_axes(options, kernel, input);
  const FilterMaker maker(options);
  const auto method = options.choice<Method>("method");
  std::vector<Filter> chain;
  if (method == Method::automatic || method == Method::separable) {
    // A twentieth of the error allowed, yet more than rounding leaves in a kernel stored in the working precision.
    const double tolerance = input.dtype.scalar == Scalar::float32 ? 5e-7 : 5e-14;
    if (const auto lines = kernel.lines(tolerance)) chain = maker.make_chain(input, *lines, axes);
  }
  if (method == Method::separable) {
    if (chain.empty()) options["method"].fail(R"(this kernel is not separable at this precision; use method = "auto")");
    return chain;
  }
  if (kernel.can_be_whole()) {
    const Filter outline = maker.make(input, {.shape = kernel.shape(), .complex = kernel.is_complex()}, axes);
    if (chain.empty() || cost({outline}) <= cost(chain)) return {maker.make(input, kernel.whole(), axes)};
  }
  if (chain.empty()) {
    options["method"].fail(text(R"(a kernel of {} is beyond the limit of {} taps; use method = "auto")",
                                format_shape(kernel.shape()), kMaxOptionElements));
  }
  return chain;
}

Kernel read_kernel(const Options& options, const Shape& input, ArrayLoader& loader) {
  const Value* const axes = options.find("axes");
  if (axes == nullptr) return {options["kernel"], std::nullopt, input, loader};
  Shape extents;
  for (const std::size_t axis : as_axes_of(*axes, input)) extents.push_back(input[axis]);
  return {options["kernel"], extents.size(), extents, loader};
}

/// Whether single precision holds all the taps that matter, with room for their sums and spectrum.
bool fits_single(const Kernel& kernel) {
  constexpr double kMaxTap = 1e20;
  const double largest = kernel.largest_tap();
  return largest == 0 || (largest >= 1 / kMaxTap && largest <= kMaxTap);
}

/// Chooses how to sum, and gives the filter the precision that this needs.
std::shared_ptr<const Step> make_filter_step(Filter& filter, Method method, bool needs_double) {
  const bool by_fft =
      method == Method::fft || (method != Method::direct && overlap_save_cost(filter) < direct_cost(filter));
  DType& type = filter.windowing.input.dtype;
  if (needs_double || (!by_fft && element_count(filter.taps.shape) > kMaxTapsInSingle)) type.scalar = Scalar::float64;
  return by_fft ? make_overlap_save(filter) : make_direct(filter);
}

/// An axis whose length changes loses its coordinates. Those of a stream's endless axis do not show their length.
std::vector<Axis> convolved_axes(const Variable& input, const Shape& result, const GraphBuilder& builder) {
  std::vector<Axis> axes = input.axes;
  const std::optional<std::size_t> axis = endless_axis(input.array, builder);
  if (axis && result[*axis] != builder.spec(input.array).shape[*axis]) axes[*axis] = {};
  return axes;
}

StageResult lower_bank(const Variable& input, const ArraySpec& spec, const Options& options, GraphBuilder& builder) {
  const auto method = options.choice<Method>("method");
  if (method == Method::separable) options["method"].fail(R"(a bank keeps its kernels whole; use method = "auto")");
  if (std::ssize(spec.shape) >= kMaxAxes)
    options["bank"].fail(text("bank adds an axis, and an array has at most {}", kMaxAxes));
  std::optional<std::size_t> count;
  if (const Value* const named = options.find("axes"); named != nullptr && !named->is("auto"))
    count = as_axes_of(*named, spec.shape).size();
  const std::vector<Kernel> kernels = Kernel::read_bank(options["kernel"], count, builder.loader);
  check_colour(input, options, kernels.front(), builder);
  const std::vector<std::size_t> axes = read_axes(options, kernels.front(), spec);
  const bool needs_double = !std::ranges::all_of(kernels, [](const Kernel& kernel) { return fits_single(kernel); });
  const FilterMaker maker(options);
  std::vector<std::shared_ptr<const Step>> steps;
  DType summed = spec.dtype;
  for (const Kernel& kernel : kernels) {
    Filter filter = maker.make(spec, kernel.whole(), axes);
    steps.push_back(make_filter_step(filter, method, needs_double));
    summed = filter.windowing.input.dtype;
  }
  const std::size_t place = std::ranges::min(axes);
  const ArrayId samples = builder.converted(input.array, summed);
  const Shape shape = steps.front()->signature().extents();
  StageResult result{builder.to_working(builder.apply(make_bank(std::move(steps), place), {samples})),
                     convolved_axes(input, shape, builder)};
  result.axes.emplace(result.axes.begin() + static_cast<Index>(place));
  return result;
}

StageResult lower_convolve(const Variable& input, const Options& options, GraphBuilder& builder) {
  ArraySpec spec = builder.spec(input.array);
  spec.dtype.scalar = builder.precision;
  if (options["bank"].flag) return lower_bank(input, spec, options, builder);
  const Kernel kernel = read_kernel(options, spec.shape, builder.loader);
  check_colour(input, options, kernel, builder);
  const auto method = options.choice<Method>("method");
  const bool needs_double = !fits_single(kernel);
  ArrayId array = input.array;
  for (Filter& filter : choose_filters(options, kernel, spec)) {
    auto step = make_filter_step(filter, method, needs_double);
    array = builder.apply(std::move(step), {builder.converted(array, filter.windowing.input.dtype)});
  }
  return {builder.to_working(array), convolved_axes(input, builder.spec(array).shape, builder)};
}

}  // namespace

StageType convolve_stage() {
  using enum Option::Kind;
  const std::string precision =
      "The result is in double precision if the input is, or if it has 32-bit or 64-bit integers. Otherwise it is in "
      "single precision.";
  return {
      .type = "convolve",
      .group = "Filtering",
      .summary = "Convolves signals, images or volumes with a kernel, to smooth, sharpen or match them.",
      .help = "Each signal, image or volume of a stack is convolved on its own. " + precision,
      .matlab_help =
          "By default it equals CONVN(X, KERNEL). Each signal, image or volume of a stack is convolved on its own. " +
          precision,
      .result = "of the size that `shape` chooses, with one more axis if `bank` is set",
      .options =
          {
              {.name = "kernel",
               .kind = array,
               .help = "the filter's coefficients, as an [array](../pipeline.md#arrays-in-options) with 1 to 3 axes "
                       R"(or as `"file.h5:/dataset"`. Refocal can also [make the )"
                       "kernel](convolve.md#ready-made-kernels) from `{ gaussian = sigma, size = n }`, `{ box = n }` "
                       "or `{ chirp = [f0, f1], duration = T, sample_rate = fs }`. The kernel may be larger than the "
                       "input",
               .required = true,
               .keys = kernel_keys()},
              {.name = "shape",
               .kind = choice,
               .help = "how much of the convolution to keep, as in MATLAB's `convn`. For a kernel of K samples, "
                       R"(`"same"` leaves out the first floor(K/2) samples of `"full"`. For even K that is one more )"
                       "than `scipy.signal` leaves out",
               .matlab_help = "how much of the convolution to keep, as in CONVN",
               .words = {"same", "full", "valid"}},
              boundary_option(),
              {.name = "correlate",
               .kind = flag,
               .help = "correlates instead of convolving: the kernel is flipped and conjugated. Use it for a matched "
                       "filter",
               .fallback = Value::of(false)},
              {.name = "axes",
               .kind = axes,
               .help = "the axes of the input to convolve along, one for each axis of the kernel. You may leave out "
                       "those where the kernel has length 1. For example, `[-3, -2]` filters each "
                       "[colour](index.md#colour-images) of an image `(y, x, 3)`. Default: the last axes",
               .matlab_help = "the dimensions of X to convolve along, one for each dimension of the kernel. Default: "
                              "the first ones"},
              {.name = "method",
               .kind = choice,
               .help =
                   "[how the convolution is computed](convolve.md#methods). It changes the speed, but not the result",
               .words = {"auto", "direct", "separable", "fft"}},
              {.name = "bank",
               .kind = flag,
               .help =
                   "applies [several kernels at once](convolve.md#several-kernels-at-once), which are stacked along "
                   "the first axis of `kernel`. The result gets an axis for them, in front of the convolved axes",
               .matlab_help = "applies several kernels at once, which are stacked along the last dimension of the "
                              "kernel. The result gets a dimension for them, after the convolved ones. The columns of "
                              "a matrix work along the first dimension whose size is not 1",
               .fallback = Value::of(false)},
          },
      .positional = {"kernel", "shape"},
      .function_defaults = {{"shape", "full"}},
      .example = {"kernel = { gaussian = 1.5, size = 7 }\nshape = \"same\"\nboundary = \"replicate\"\n"},
      .see_also = {"bandpass"},
      .lower = lower_convolve,
      .cancels = Cancellation::possible,
  };
}

}  // namespace refocal
