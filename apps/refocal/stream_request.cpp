#include "apps/refocal/stream_request.hpp"

#include <tuple>

#include "apps/refocal/progress_bar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/even_step.hpp"
#include "engine/core/text.hpp"
#include "io/output_formats.hpp"

namespace refocal::app {
namespace {

Axis first_coordinates(Axis axis, Index count) {
  axis.coordinates.resize(count);
  if (!axis.exact.empty()) axis.exact.resize(count);
  return axis;
}

/// A stream knows its first axis by two coordinates, which holds only if they are even.
std::vector<Axis> axes_for_stream(std::vector<Axis> axes) {
  axes.front() = even_step(axes.front()) ? first_coordinates(axes.front(), 2) : Axis{};
  return axes;
}

StreamRun start(const Recipe& recipe, const FeedFormat& format, FileLoader& loader, const Address& output) {
  ProgressBar stops_on_interrupt(0, 0, false);
  EngineSettings settings = recipe.pipeline.settings();
  if (!settings.scratch) settings.scratch = OutputTarget(output.file, {}, {}).path().parent_path();
  return {recipe.pipeline.lower_stream(format.frame, loader, axes_for_stream(format.axes)), settings,
          stops_on_interrupt};
}

/// What comes all at once grows too, along its first axis, so that readers see none of it before.
ArraySpec without_frames(const StreamOutput& output) {
  ArraySpec spec = output.axis ? output.block(1) : output.spec;
  if (spec.elements() == 0) throw InputError(text("a stream cannot store frames of {}", spec.describe()));
  if (spec.rank() > 0) spec.shape[output.axis.value_or(0)] = 0;
  return spec;
}

}  // namespace

StreamRequest::StreamRequest(const Recipe& recipe, FeedFormat format, const Address& output)
    : recipe_(recipe), format_(std::move(format)), run_(start(recipe_, format_, loader_, output)) {}

ResultOrder StreamRequest::order(const Address& output, const RunArguments& arguments) const {
  const Lowering& lowering = run_.lowering();
  const std::vector<Lowering::Output> named = outputs_with_named_axes();
  ResultOrder order{.address = output, .form = arguments.form};
  auto& [outputs, readings, provenance] = order.content;
  for (const StreamOutput& each : run_.outputs()) {
    const ArraySpec spec = without_frames(each);
    if (each.is_reading) {
      readings.push_back({each.name, each.unit, spec.shape, std::vector<double>(spec.elements())});
      continue;
    }
    const std::size_t number = outputs.size();
    const Lowering::Output& lowered = lowering.outputs.at(number);
    std::vector<Axis> axes = each.axes;
    if (const std::size_t axis = each.axis.value_or(0);
        (each.axis || each.is_provisional) && !named[number].axes.empty())
      axes[axis] = first_coordinates(named[number].axes[axis], 0);
    outputs.push_back({spec, axes, lowered.is_stored_by_name ? lowered.name : "", likeness_of(lowering, lowered, {})});
  }
  provenance.input = Address{format_.address.file.filename(), format_.address.dataset}.describe();
  if (!arguments.no_attributes && is_in_hdf5(format_.address)) provenance.attributes_from = format_.address;
  provenance.run = loader_.identify(recipe_.document, lowering.uniform_precision).joined();
  loader_.record(recipe_.document, output_format_for(output.file), output.file, provenance);
  return order;
}

// The coordinates along the first axis are stored at the end, as they need not be even. Their names are needed now.
std::vector<Lowering::Output> StreamRequest::outputs_with_named_axes() const try {
  std::vector<Axis> axes = format_.axes;
  if (!axes.front().is_known() || even_step(axes.front())) return run_.lowering().outputs;
  axes.front().coordinates = {0, 1};
  axes.front().exact.clear();
  FileLoader loader;
  return recipe_.pipeline.lower_stream(format_.frame, loader, std::move(axes)).lowering.outputs;
} catch (const InputError&) {
  return run_.lowering().outputs;
}

std::vector<Lowering::Output> StreamRequest::final_outputs(Index frames) const try {
  if (!format_.axes.front().is_known()) return {};
  std::vector<Axis> axes = open_incomplete_input(format_.address).axes;
  if (std::ssize(axes.at(0).coordinates) < frames) return {};
  axes.front() = first_coordinates(axes.front(), frames);
  ArraySpec spec = format_.frame;
  spec.shape.insert(spec.shape.begin(), frames);
  FileLoader loader;
  return recipe_.pipeline.lower(spec, loader, std::move(axes)).outputs;
} catch (const InputError&) {
  return {};
}

bool StreamRequest::has_become_uneven(Index frames) const try {
  if (!even_step(format_.axes.front())) return false;
  const std::vector<Axis> axes = open_incomplete_input(format_.address).axes;
  const Index count = axes.empty() ? 0 : std::min<Index>(frames, std::ssize(axes.front().coordinates));
  return count > 2 && !even_step(first_coordinates(axes.front(), count));
} catch (const InputError&) {
  return false;
}

bool StreamRequest::needs_coordinates() const try {
  std::vector<Axis> axes = format_.axes;
  axes.front() = {};
  FileLoader loader;
  std::ignore = recipe_.pipeline.lower_stream(format_.frame, loader, std::move(axes));
  return false;
} catch (const InputError&) {
  return true;
}

}  // namespace refocal::app
