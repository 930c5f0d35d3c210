#include "engine/fusion/fused_step.hpp"

#include <bit>
#include <utility>

#include "engine/backends/cuda/loaded_kernel.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/fusion/frames.hpp"
#include "engine/fusion/generator.hpp"

namespace refocal {
namespace {

using Counts = std::vector<std::uint64_t>;

/// The order of a launch's blocks, counted in blocks. For frames under a flat field, a period is a frame, and a band is
/// a few of its rows. Those rows of all frames go first, while their part of the flat field is in the cache.
struct Bands {
  Index period = 0;
  Index band = 0;
};

class FusedOperation final : public Operation {
 public:
  FusedOperation(const Signature& signature, GeneratedKernel kernel, std::vector<Term::Input> inputs,
                 Index shared_bytes, Index cache_bytes, Device& device)
      : signature_(signature),
        kernel_(std::move(kernel)),
        inputs_(std::move(inputs)),
        shared_bytes_(shared_bytes),
        cache_bytes_(cache_bytes),
        device_(device),
        loaded_(cuda::load(cuda::compile_generated(kernel_.source, device.compute_capability()))),
        counts_(kernel_.counters.empty() ? Buffer{} : device.upload(Counts(kernel_.counters.size()))) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    const Shape tile = shape_of(launch.domain);
    const Index blocks = ceil_div(count_items(tile), kernel_.items_per_block);
    const Bands bands = choose_bands(launch, blocks);
    std::vector<Index> words;
    words.reserve(kernel_.arguments.size());
    for (const KernelArgument& argument : kernel_.arguments) words.push_back(value_of(argument, launch, tile, bands));
    loaded_->launch(stream,
                    {.blocks = {bands.band, ceil_div(blocks, bands.period), ceil_div(bands.period, bands.band)},
                     .threads = kernel_.threads_per_block,
                     .shared_bytes = shared_bytes_},
                    words.data());
  }

  void conclude(Diagnostics& diagnostics) override {
    if (kernel_.counters.empty()) return;
    const Counts zeros(kernel_.counters.size());
    Counts counts = zeros;
    device_.copy_now(counts_.data(), counts.data(), counts_.bytes());
    if (counts != zeros) device_.copy_now(zeros.data(), counts_.data(), counts_.bytes());
    for (std::size_t i = 0; i < counts.size(); ++i) diagnostics.add(kernel_.counters[i], static_cast<Index>(counts[i]));
  }

 private:
  [[nodiscard]] Index count_items_per_line(const Shape& tile) const {
    return kernel_.samples_per_item == 0 ? 1 : ceil_div(kernel_.loops.front().extent(tile), kernel_.samples_per_item);
  }

  [[nodiscard]] Index count_items(const Shape& tile) const {
    return element_count(tile) / kernel_.loops.front().extent(tile) * count_items_per_line(tile);
  }

  /// What every index of the slowest loop reads again, as frames do a flat field, should come from the cache.
  [[nodiscard]] Bands choose_bands(const Launch& launch, Index blocks) const {
    // A band takes a small share of the cache, through which the frames themselves pass too.
    constexpr Index kBandsInCache = 12;
    constexpr Index kMinBandBlocks = 4;
    constexpr Index kMaxGridSide = 65535;
    const KernelLoop& slowest = kernel_.loops.back();
    const Index repeats = slowest.extent(shape_of(launch.domain));
    if (kernel_.loops.size() == 1 || repeats == 1 || repeats > kMaxGridSide) return {blocks, blocks};
    Index bytes = 1;
    for (const Term::Input& input : inputs_) {
      if (!slowest.axis_of(input))
        bytes += ArraySpec{shape_of(launch.inputs[input.source].region), input.dtype.value_or(DType{})}.bytes();
    }
    const Index bands = std::min(kBandsInCache * bytes / cache_bytes_, kMaxGridSide);
    const Index period = ceil_div(blocks, repeats);
    const Index band = round_up(ceil_div(period, std::max<Index>(bands, 1)), kMinBandBlocks);
    return band < period ? Bands{period, band} : Bands{blocks, blocks};
  }

  [[nodiscard]] Shape strides_of(std::size_t input, const Launch& launch) const {
    const Shape block = shape_of(launch.inputs[input].region);
    const std::optional<Frames> frames = Frames::of(signature_.inputs[input]);
    return frames ? frames->strides(block) : dense_strides(block);
  }

  [[nodiscard]] Index value_of(const KernelArgument& argument, const Launch& launch, const Shape& tile,
                               const Bands& bands) const {
    using enum KernelArgument::Kind;
    const bool is_input = argument.which < launch.inputs.size();
    switch (argument.kind) {
      case constant: return std::bit_cast<Index>(argument.bits);
      case address: return std::bit_cast<Index>(is_input ? launch.inputs[argument.which].data : launch.outputs[0].data);
      case stride: return (is_input ? strides_of(argument.which, launch) : dense_strides(tile))[argument.axis];
      case begin: return launch.domain[argument.axis].begin;
      case extent: return kernel_.loops[argument.which].extent(tile);
      case items: return count_items(tile);
      case items_per_line: return count_items_per_line(tile);
      case period: return bands.period;
      case counters: break;
    }
    return std::bit_cast<Index>(counts_.data());
  }

  const Signature& signature_;
  GeneratedKernel kernel_;
  std::vector<Term::Input> inputs_;
  Index shared_bytes_;
  Index cache_bytes_;
  Device& device_;
  std::shared_ptr<const cuda::LoadedKernel> loaded_;
  Buffer counts_;
};

class FusedStep final : public Step {
 public:
  FusedStep(Signature signature, Term term, const GpuTraits& gpu)
      : Step(std::move(signature)), term_(std::move(term)), gpu_(gpu) {}

  /// The planner has counted at least this for the steps that were fused.
  [[nodiscard]] Index constant_bytes() const override {
    bool counts = false;
    term_.for_each([&](const Term& part) {
      const auto* const formula = part.as<Term::Formula>();
      counts = counts || (formula != nullptr && !formula->counters.empty());
    });
    return counts ? kBufferAlignment : 0;
  }

  void compile(int compute_capability) const override {
    cuda::compile_generated(generate_kernel(term_, layout(), signature()).source, compute_capability);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    std::vector<Term::Input> inputs;
    term_.for_each([&](const Term& part) {
      if (const auto* const input = part.as<Term::Input>()) inputs.push_back(*input);
    });
    const KernelLayout chosen = layout();
    return std::make_unique<FusedOperation>(signature(), generate_kernel(term_, chosen, signature()), std::move(inputs),
                                            chosen.fft ? chosen.fft->shared_bytes : 0, gpu_.cache_bytes, device);
  }

 private:
  [[nodiscard]] KernelLayout layout() const {
    std::optional<KernelLayout> found = KernelLayout::of(term_, signature().extents(), gpu_);
    REFOCAL_CHECK(found.has_value());
    return std::move(*found);
  }

  Term term_;
  GpuTraits gpu_;
};

/// Makes each of the term's arrays an input of the node, and marks what the term means for chunks.
void describe(Term& term, const Framings& framings, Signature& signature, Node& node) {
  for (Term& argument : term.arguments) describe(argument, framings, signature, node);
  if (term.as<Term::Position>() != nullptr) signature.position_free = false;
  if (const auto* const transform = term.as<Term::Transform>()) signature.domain[transform->axis].divisible = false;
  if (const auto* const reframing = term.as<Term::Reframing>()) signature.domain[reframing->axis].divisible = false;
  if (const auto* const formula = term.as<Term::Formula>()) signature.work += static_cast<double>(formula->size);
  if (auto* const input = std::get_if<Term::Input>(&term.what)) {
    std::vector<AxisUse>& uses = signature.inputs.emplace_back();
    for (const std::optional<std::size_t> axis : input->axes) uses.push_back({.follows = axis});
    if (const auto framing = framings.find(input->source); framing != framings.end()) {
      const Signature& own = framing->second->step->signature();
      uses = own.inputs.front();
      for (std::size_t axis = 0; axis < own.domain.size(); ++axis)
        signature.domain[axis].divisible &= own.domain[axis].divisible;
      input->source = framing->second->inputs.front();
    }
    node.inputs.push_back(std::exchange(input->source, node.inputs.size()));
  }
}

}  // namespace

Node make_fused_node(const Node& last, Term term, const std::vector<std::shared_ptr<const Step>>& steps,
                     const Framings& framings, const GpuTraits& gpu) {
  std::vector<std::string> names;
  for (const auto& step : steps) names.push_back(step->signature().name);
  const Signature& own = last.step->signature();
  Signature signature = Signature::elementwise(join(names, " + "), own.extents(), own.outputs[0].dtype);
  signature.inputs.clear();
  signature.position_free = true;
  Node node{.outputs = last.outputs};
  describe(term, framings, signature, node);
  // Reframings give their axes other extents in the inputs.
  for (std::vector<AxisUse>& uses : signature.inputs) {
    for (AxisUse& use : uses) {
      if (use.follows && !signature.domain[*use.follows].divisible) use.follows.reset();
    }
  }
  node.step = std::make_shared<FusedStep>(std::move(signature), std::move(term), gpu);
  return node;
}

}  // namespace refocal
