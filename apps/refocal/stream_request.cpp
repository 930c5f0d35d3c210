#include "apps/refocal/stream_request.hpp"

#include <cmath>
#include <tuple>

#include "apps/refocal/progress_bar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/even_step.hpp"
#include "engine/core/text.hpp"
#include "engine/live/periods.hpp"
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
  settings.between_files = true;
  if (!settings.scratch) settings.scratch = OutputTarget(output.file, {}, {}).path().parent_path();
  return {recipe.pipeline.lower_stream(format.frame, loader, axes_for_stream(format.axes)), settings,
          stops_on_interrupt};
}

/// Lengths at which a selection may be cut short: a few periods, and just less than each head needs.
std::set<Index> short_lengths(const Flow& flow) {
  constexpr Index kMaxPeriods = 128;
  constexpr Index kMaxLength = Index{1} << 24;  // Each of a trial's frames may have a coordinate.
  const Index period = common_period(flow);
  std::set<Index> lengths;
  for (Index periods = 1; periods <= kMaxPeriods; periods *= 2) lengths.insert(periods * period);
  for (const ArrayFlow& array : flow.arrays) {
    if (!array.axis && std::isfinite(array.known_after) && array.known_after > static_cast<double>(period))
      lengths.insert((std::llround(array.known_after) - 1) / period * period);
  }
  lengths.erase(lengths.upper_bound(kMaxLength), lengths.end());
  return lengths;
}

/// What comes all at once grows too, so that readers see none of it before. It does so along the axis that a short
/// stream would shorten, since the others are fixed once the file is made.
std::vector<std::size_t> find_stored_axes(const Recipe& recipe, const FeedFormat& format, const StreamRun& run) {
  std::vector<std::size_t> axes;
  std::set<std::size_t> undecided;
  for (const StreamOutput& output : run.outputs()) {
    if (output.is_provisional && !output.axis && output.spec.rank() > 1) undecided.insert(axes.size());
    axes.push_back(output.axis.value_or(0));
  }
  FileLoader loader;
  for (const Index frames : short_lengths(run.plan().flow)) {
    if (undecided.empty()) break;
    try {
      std::vector<Axis> labels = axes_for_stream(format.axes);
      if (labels.front().is_known()) labels.front() = even_axis(labels.front(), {0, frames});
      const Graph graph = recipe.pipeline.lower(format.frame.stacked(frames), loader, std::move(labels)).graph;
      std::erase_if(undecided, [&](std::size_t i) {
        const std::vector<std::size_t> shortened =
            axes_that_differ(graph.arrays[graph.outputs[i]], run.outputs()[i].spec);
        if (!shortened.empty()) axes[i] = shortened.front();
        return !shortened.empty();
      });
    } catch (const InputError&) {
      continue;  // A stream of this length has no result to store.
    }
  }
  return axes;
}

bool can_stream(const Recipe& recipe, const FeedFormat& format, Axis first) try {
  std::vector<Axis> axes = format.axes;
  axes.front() = std::move(first);
  FileLoader loader;
  std::ignore = recipe.pipeline.lower_stream(format.frame, loader, std::move(axes));
  return true;
} catch (const InputError&) {
  return false;
}

ArraySpec without_frames(const StreamOutput& output, std::size_t axis) {
  ArraySpec spec = output.axis ? output.block(1) : output.spec;
  if (spec.elements() == 0) throw InputError(text("a stream cannot store frames of {}", spec.describe()));
  if (spec.rank() > 0) spec.shape[axis] = 0;
  return spec;
}

}  // namespace

StreamRequest::StreamRequest(const Recipe& recipe, FeedFormat format, const Address& output)
    : recipe_(recipe),
      format_(std::move(format)),
      run_(start(recipe_, format_, loader_, output)),
      stored_axes_(find_stored_axes(recipe_, format_, run_)) {}

ResultOrder StreamRequest::order(const Address& output, const RunArguments& arguments) const {
  const Lowering& lowering = run_.lowering();
  const std::vector<Lowering::Output> named = outputs_with_named_axes();
  ResultOrder order{.address = output, .form = arguments.form};
  auto& [outputs, readings, provenance] = order.content;
  for (std::size_t index = 0; const StreamOutput& each : run_.outputs()) {
    const std::size_t axis = stored_axes_[index++];
    const ArraySpec spec = without_frames(each, axis);
    if (each.is_reading) {
      readings.push_back({each.name, each.unit, spec.shape, std::vector<double>(spec.elements())});
      continue;
    }
    const std::size_t number = outputs.size();
    const Lowering::Output& lowered = lowering.outputs.at(number);
    std::vector<Axis> axes = each.axes;
    if ((each.axis || each.is_provisional) && !named[number].axes.empty())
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
  std::vector<Axis> axes = axes_so_far(open_incomplete_input(format_.address));
  if (std::ssize(axes.at(0).coordinates) < frames) return {};
  axes.front() = first_coordinates(axes.front(), frames);
  FileLoader loader;
  return recipe_.pipeline.lower(format_.frame.stacked(frames), loader, std::move(axes)).outputs;
} catch (const InputError&) {
  return {};
}

bool StreamRequest::has_become_uneven(Index frames) const try {
  if (!even_step(format_.axes.front())) return false;
  const std::vector<Axis> axes = axes_so_far(open_incomplete_input(format_.address));
  const Index count = axes.empty() ? 0 : std::min<Index>(frames, std::ssize(axes.front().coordinates));
  return count > 2 && !even_step(first_coordinates(axes.front(), count));
} catch (const InputError&) {
  return false;
}

bool needs_coordinates(const Recipe& recipe, const FeedFormat& format) {
  Axis even = axes_for_stream(format.axes).front();
  if (!even.is_known()) even = {format.axes.front().name, format.axes.front().unit, {0, 1}};
  return !can_stream(recipe, format, {}) && can_stream(recipe, format, even);
}

}  // namespace refocal::app
