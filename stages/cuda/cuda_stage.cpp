#include "stages/cuda/cuda_stage.hpp"

#include "engine/core/text.hpp"
#include "ops/layout/reframe.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "stages/cuda/user_step.hpp"

namespace refocal {
namespace {

constexpr Index kWidestHalo = Index{1} << 20;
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
void pad(GraphBuilder& builder, const Shape& halo, Boundary boundary) {
  constexpr std::size_t kAxesAtOnce = 3;
  for (std::size_t axis = 0; axis < halo.size();) {
    Windowing windowing{.input = builder.spec()};
    for (; axis < halo.size() && windowing.windows.size() < kAxesAtOnce; ++axis) {
      if (halo[axis] == 0) continue;
      windowing.windows.push_back(
          {axis, {.offset = -halo[axis], .boundary = boundary}, windowing.input.shape[axis] + 2 * halo[axis]});
    }
    if (!windowing.windows.empty()) builder.apply(make_reframe("pad by the halo", std::move(windowing)));
  }
}

void lower_cuda(const Options& options, ArrayLoader& loader, GraphBuilder& builder) {
  const std::filesystem::path file = as_path(options["source"]);
  UserKernel kernel{.file_name = file.string(), .text = loader.read_text(file), .entry = as_text(options["entry"])};
  if (kernel.text.find('\0') != std::string::npos)
    options["source"].fail(text("{} is not text in UTF-8", kernel.file_name));
  if (!is_identifier(kernel.entry)) options["entry"].refuse("the name of a __global__ function");
  read_parameters(options["parameters"], kernel);
  kernel.halo = read_halo(options, builder.spec());
  builder.convert();
  kernel.array = builder.spec();
  pad(builder, kernel.halo, options.choice<Boundary>("boundary"));
  builder.apply(make_user_step(std::move(kernel)));
}

}  // namespace

StageType cuda_stage() {
  using enum Option::Kind;
  return {
      .type = "cuda",
      .summary = "Streams the data through a kernel of your own.",
      .options =
          {
              {.name = "source", .kind = path, .help = "a .cu file", .required = true},
              {.name = "entry",
               .kind = word,
               .help = "its __global__ function, which takes a refocal::Chunk",
               .required = true},
              {.name = "halo",
               .kind = reach,
               .help = "how far it reads: a list for the last axes, or a number for the last two",
               .most = kWidestHalo},
              boundary_option(),
              {.name = "parameters",
               .kind = numbers,
               .help = "{ name = number or list, ... }, which it finds in chunk.parameters",
               .fallback = Value{}},
          },
      .example = "source = \"data/despeckle.cu\"\nentry = \"despeckle\"\nhalo = 1\nparameters = { threshold = 0.5 }\n",
      .lower = lower_cuda,
  };
}

}  // namespace refocal
