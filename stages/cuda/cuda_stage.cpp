#include "stages/cuda/cuda_stage.hpp"

#include "engine/core/text.hpp"
#include "ops/layout/reframe.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "stages/cuda/user_step.hpp"

namespace refocal {
namespace {

constexpr Index kMaxHalo = Index{1} << 20;
/// With the rest of a Chunk, they must fit in the 4 KiB that CUDA takes as a kernel's arguments.
constexpr std::size_t kMaxParameters = 256;

/// One for each of the input's axes.
Shape read_halo(const Options& options, const ArraySpec& input) {
  constexpr std::size_t kImageAxes = 2;
  Shape halo;
  if (const Value* const value = options.find("halo")) {
    for (const Value& item : as_items(*value)) halo.push_back(static_cast<Index>(item.number));
    if (value->kind == Value::Kind::number) halo.resize(kImageAxes, halo[0]);
  }
  require_axes(options.all(), "the cuda stage", std::max<std::size_t>(halo.size(), 1), input);
  halo.insert(halo.begin(), input.rank() - halo.size(), 0);
  return halo;
}

void read_parameters(const Value& table, UserKernel& kernel) {
  for (const Value& parameter : table.items) {
    const std::vector<Value> numbers = as_items(parameter);
    if (numbers.empty()) parameter.refuse("a number, or a list of some");
    for (const Value& number : numbers) kernel.parameters.push_back(as_finite(number));
    const std::string extent = parameter.kind == Value::Kind::list ? text("[{}]", numbers.size()) : "";
    kernel.declarations += text("double {}{}; ", parameter.key, extent);
  }
  if (kernel.parameters.size() > kMaxParameters) {
    table.fail(text("parameters has {} numbers, and the limit is {}", kernel.parameters.size(), kMaxParameters));
  }
}

/// With the halo written out, a kernel needs no code for edges.
ArrayId pad_by_halo(ArrayId array, const Shape& halo, Boundary boundary, GraphBuilder& builder) {
  constexpr std::size_t kAxesAtOnce = 3;
  for (std::size_t axis = 0; axis < halo.size();) {
    Windowing windowing{.input = builder.spec(array)};
    for (; axis < halo.size() && windowing.windows.size() < kAxesAtOnce; ++axis) {
      if (halo[axis] == 0) continue;
      windowing.windows.push_back(
          {axis, {.offset = -halo[axis], .boundary = boundary}, windowing.input.shape[axis] + 2 * halo[axis]});
    }
    if (!windowing.windows.empty())
      array = builder.apply(make_reframe("pad by the halo", std::move(windowing)), {array});
  }
  return array;
}

StageResult lower_cuda(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::filesystem::path file = as_path(options["source"]);
  UserKernel kernel{
      .file_name = file.string(), .text = builder.loader.read_text(file), .entry = as_text(options["entry"])};
  if (kernel.text.find('\0') != std::string::npos)
    options["source"].fail(text("{} is not text in UTF-8", kernel.file_name));
  if (!is_identifier(kernel.entry)) options["entry"].refuse("the name of a __global__ function");
  read_parameters(options["parameters"], kernel);
  kernel.halo = read_halo(options, builder.spec(input.array));
  if (kernel.halo.back() > 0) refuse_colour_last(options.all(), input, builder);
  const ArrayId samples = builder.to_working(input.array);
  kernel.array = builder.spec(samples);
  const ArrayId padded = pad_by_halo(samples, kernel.halo, options.choice<Boundary>("boundary"), builder);
  const ArrayId result = builder.apply(make_user_step(std::move(kernel)), {padded});
  if (endless_axis(padded, builder)) mark_positional(builder.graph.nodes.size() - 1, builder);
  return {result, input.axes};
}

}  // namespace

StageType cuda_stage() {
  using enum Option::Kind;
  const std::string help =
      "Refocal compiles the kernel and runs it on the GPU, one chunk at a time. The manual explains [how to write "
      "one](cuda.md#writing-a-kernel).";
  return {
      .type = "cuda",
      .group = "Arithmetic and conversion",
      .summary = "Runs a CUDA kernel that you have written.",
      .help = help,
      .matlab_help = help + " In the kernel, the last offset of `point.in(...)` runs along the first dimension.",
      .options =
          {
              {.name = "source",
               .kind = path,
               .help = "the `.cu` file that holds the kernel. It may include the CUDA toolkit's headers, but no other "
                       "files of yours. In a pipeline file, a relative path starts in that file's folder",
               .required = true},
              {.name = "entry",
               .kind = word,
               .help = "the name of the kernel, which is declared as `__global__ void name(refocal::Chunk)`",
               .required = true},
              {.name = "halo",
               .kind = reach,
               .help = "how many neighbours the kernel reads on each side of a sample: one number for the last two "
                       "axes, or a list for the last axes. Default: 0",
               .max = kMaxHalo},
              boundary_option(),
              {.name = "parameters",
               .kind = numbers,
               .help = "numbers to pass to the kernel, as `{ name = value }`. There may be up to 256, alone or in "
                       "lists. Each is a `double` in `chunk.parameters`",
               .fallback = Value{},
               .takes_any_unit = true},
          },
      .positional = {"source", "entry"},
      .example =
          {.options =
               "source = \"data/despeckle.cu\"\nentry = \"despeckle\"\nhalo = 1\nparameters = { threshold = 0.5 }\n",
           .needs_gpu = true},
      .see_also = {"map"},
      .lower = lower_cuda,
  };
}

}  // namespace refocal
