#include "api/lowered_pipeline.hpp"

#include <algorithm>

#include "api/job.hpp"
#include "engine/core/text.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal::api {
namespace {

/// Column-major arrays have any number of further axes of length 1, so each input gains as few as its stages need.
/// `lower` must see the changes to `inputs`.
Lowering lower_with_enough_axes(const std::function<Lowering()>& lower, const std::vector<CallerArray*>& inputs) {
  std::vector<CallerArray> given;
  given.reserve(inputs.size());
  for (const CallerArray* input : inputs) given.push_back(*input);
  const auto attempt = [&]() -> std::optional<Lowering> {
    try {
      return lower();
    } catch (const TooFewAxes&) {
      if (std::ranges::all_of(inputs, [](const CallerArray* input) { return input->spec().rank() == kMaxAxes; })) throw;
      return std::nullopt;
    }
  };

  std::optional<Lowering> lowering = attempt();
  while (!lowering) {
    std::size_t rank = kMaxAxes;
    for (const CallerArray* input : inputs) rank = std::min(rank, input->spec().rank() + 1);
    for (CallerArray* input : inputs) *input = input->with_rank(rank);
    lowering = attempt();
  }
  // Nothing says which input fell short, so each gives back the axes that it can do without.
  for (std::size_t i = 0; inputs.size() > 1 && i < inputs.size(); ++i) {
    while (inputs[i]->spec().rank() > given[i].spec().rank()) {
      const CallerArray enough = std::exchange(*inputs[i], given[i].with_rank(inputs[i]->spec().rank() - 1));
      std::optional<Lowering> leaner = attempt();
      if (!leaner) {
        *inputs[i] = enough;
        break;
      }
      lowering = std::move(leaner);
    }
  }
  return std::move(*lowering);
}

void follow_arrays_to_their_gpu(EngineSettings& settings, const CallerArray& input, const Document& document) {
  std::optional<int> gpu = input.gpu();
  settings.is_resident = gpu.has_value();
  for (const auto& named : document.arrays) gpu = gpu ? gpu : named.second.gpu();
  if (!gpu) return;
  const DeviceChoice& choice = settings.device;
  const bool takes_the_first = choice.backend != Backend::cpu && choice.gpus.empty();
  if ((takes_the_first && *gpu > 0) || choice.all || contains(choice.gpus, *gpu))
    settings.device = {Backend::cuda, {*gpu}};
}

}  // namespace

LoweredPipeline::LoweredPipeline(const PipelineBuilder& builder, const CallerArray& input, DatasetCache& datasets,
                                 const CallerMonitor& monitor, InputKind kind)
    : order(builder.order()), document(builder.document()) {
  const Pipeline pipeline(document.value);
  settings = pipeline.settings();
  RecordingLoader loader(document, datasets, settings.host_memory, monitor);
  CallerArray main = input;
  const auto lower = [&] {
    if (kind == InputKind::whole) return pipeline.lower(main.spec(), loader);
    StreamLowering stream = pipeline.lower_stream(main.spec(), loader);
    ending = std::move(stream.ending);
    return std::move(stream.lowering);
  };
  if (order == REFOCAL_COLUMN_MAJOR) {
    // A stream's frames are counted along the slowest axis, so that can have no further ones.
    std::vector<CallerArray*> inputs(kind == InputKind::whole ? 1 : 0, &main);
    for (const Value& further : document.further_inputs()) {
      if (const auto found = document.arrays.find(further.text); found != document.arrays.end())
        inputs.push_back(&found->second);
    }
    lowering = lower_with_enough_axes(lower, inputs);
  } else {
    lowering = lower();
  }
  record = loader.record();
  files = loader.files();
  files.close();

  for (std::size_t index = 1; index < lowering.outputs.size(); ++index) {
    if (output_name(index) == output_name(0))
      throw InputError(text(R"(an output is named "{}", so the last stage needs a name of its own)", output_name(0)));
  }
  for (const auto& named : files.datasets) {
    const std::vector<std::string>& warnings = named.second->header().warnings;
    lowering.warnings.insert(lowering.warnings.end(), warnings.begin(), warnings.end());
  }
  follow_arrays_to_their_gpu(settings, input, document);
  if (std::ranges::all_of(files.datasets, [](const auto& named) { return named.second->is_held(); })) return;
  settings.input_layouts.emplace_back();
  for (const auto& source : lowering.side_inputs) settings.input_layouts.push_back(source->chunk_layout());
}

std::string LoweredPipeline::output_name(std::size_t index) const {
  const std::string& name = lowering.outputs[index].name;
  return name.empty() ? kUnnamedOutput : name;
}

}  // namespace refocal::api
