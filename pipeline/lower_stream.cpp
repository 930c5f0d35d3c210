// Finds the nominal length that stands for a stream's endless axis, and the stages that must wait for its end.

#include "engine/core/text.hpp"
#include "engine/live/endless.hpp"
#include "engine/live/periods.hpp"
#include "pipeline/lower_stages.hpp"
#include "pipeline/main_branch.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal {
namespace {

/// A stage that cannot take a stream may build tables as long as its axis, so the first trials are short. A later one
/// suits a stage that needs many frames. Primes come first, which no other axis is likely to have as its length. Then
/// come whole cycles, for which frames that take turns, as [::2] and [1::2] do, are equally many.
constexpr Index kCycle = 5040;
constexpr std::array<Index, 8> kTrialLengths{4099,   131'101,     4'194'319,    134'217'757,
                                             kCycle, 26 * kCycle, 832 * kCycle, 26'630 * kCycle};
constexpr std::array<Index, 3> kTailLengths{kCycle, 26 * kCycle, 832 * kCycle};
constexpr Index kNominalPerTrial = 16;
/// A quarter of the limit on an array's elements.
constexpr double kMaxNominalElements = 0x1p46;

/// Shapes in messages have N in place of the nominal length.
std::string without_length(std::string_view message, Index length) {
  const std::string digits = std::to_string(length);
  std::vector<std::string> parts;
  for (std::size_t at = 0; (at = message.find(digits)) != std::string_view::npos;) {
    parts.emplace_back(message.substr(0, at));
    message.remove_prefix(at + digits.size());
  }
  parts.emplace_back(message);
  return join(parts, "N");
}

/// Takes a word off the text's start: a number, or all up to one.
std::string_view take_word(std::string_view& rest) {
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view word = rest.substr(0, std::max(rest.find_first_of(kDigits), rest.find_first_not_of(kDigits)));
  rest.remove_prefix(word.size());
  return word;
}

/// The first of two trials' messages, with N for the lengths that follow from the nominal one, such as its half.
std::string without_changing_numbers(const std::string& first, std::string_view second) {
  std::string common;
  for (std::string_view rest = first; !rest.empty();) {
    const std::string_view word = take_word(rest);
    const bool is_same = word == take_word(second);
    if (!is_same && (word.front() < '0' || word.front() > '9')) return first;
    common += is_same ? word : "N";
  }
  return common;
}

/// The most elements that any array has, or that any step loops over or keeps in its scratch.
double largest_step(const Graph& graph) {
  double largest = 1;
  for (const ArraySpec& array : graph.arrays) largest = std::max(largest, static_cast<double>(array.elements()));
  for (const Node& node : graph.nodes) {
    const Shape extents = node.step->signature().extents();
    double points = 1;
    for (const Index extent : extents) points *= static_cast<double>(extent);
    largest = std::max({largest, points, static_cast<double>(node.step->scratch_bytes(extents)) / sizeof(double)});
  }
  return largest;
}

CutLowering lower_for_nominal_length(const std::function<CutLowering(Index)>& lower_for, Index max_length) {
  std::vector<std::string> errors;
  for (const Index trial : kTrialLengths) {
    Index length = trial;
    try {
      const double per_frame = largest_step(lower_for(trial).lowering.graph) / static_cast<double>(trial);
      const double affordable = std::min(kMaxNominalElements / per_frame, static_cast<double>(max_length));
      length = std::max(kNominalPerTrial * trial, static_cast<Index>(affordable));
      length = trial % kCycle == 0 ? length - length % kCycle : length | 1;
      CutLowering live = lower_for(length);
      for (std::string& warning : live.lowering.warnings) warning = without_length(warning, length);
      return live;
    } catch (const TooFewAxes& error) {
      throw TooFewAxes(without_length(error.what(), length));
    } catch (const StreamRefusal&) {
      throw;
    } catch (const InputError& error) {
      errors.push_back(without_length(error.what(), length));
    }
  }
  // The fault that does not change with the length is the real one.
  const auto repeated = std::adjacent_find(errors.rbegin(), errors.rend());
  throw InputError(repeated != errors.rend() ? *repeated : without_changing_numbers(errors[0], errors[1]));
}

bool grows(std::size_t stage, const TrialRuns& runs) {
  const auto result_in = [&](const CutLowering& run) { return run.lowering.graph.arrays[run.cuts[stage + 1]]; };
  return result_in(runs.shorter) != result_in(runs.longer);
}

/// Runs on about this many frames and twice as many. A stage that drops the first few shifts the whole periods.
std::optional<TrialRuns> try_runs(Index trial, const std::function<CutLowering(Index)>& lower_run, Index period) {
  const Index length = round_up(trial, 2 * period);
  for (Index shift = 0; shift < std::min(period, kMaxShiftOfPeriods); ++shift) {
    try {
      return TrialRuns{lower_run(length + shift), lower_run(2 * length + shift)};
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

/// Throws the refusal unless its stage, and those after it, can run when the stream has been closed. Longer trials
/// follow if a stage fails or warns, since it may only want more frames.
TrialRuns try_as_tail(const RefusedStage& refusal, const std::function<CutLowering(Index)>& lower_run, Index period) {
  std::optional<TrialRuns> runs;
  for (const Index trial : kTailLengths) {
    if (std::optional<TrialRuns> longer = try_runs(trial, lower_run, period)) runs = std::move(longer);
    if (runs && runs->shorter.lowering.warnings.empty()) break;
  }
  if (!runs) throw StreamRefusal(refusal.what());
  // Blocks are joined along one axis.
  const Graph& shorter = runs->shorter.lowering.graph;
  const Graph& longer = runs->longer.lowering.graph;
  for (std::size_t i = 0; i < shorter.outputs.size(); ++i) {
    if (axes_that_differ(shorter.arrays[shorter.outputs[i]], longer.arrays[longer.outputs[i]]).size() > 1)
      throw StreamRefusal(refusal.what());
  }
  return std::move(*runs);
}

}  // namespace

CutLowering Pipeline::lower_frames(Index frames, const ArraySpec& frame, ArrayLoader& loader,
                                   std::vector<Axis> axes) const {
  if (axes.size() > frame.rank() && axes.front().is_known()) axes.front() = even_axis(axes.front(), {0, frames});
  return lower_graph(frame.stacked(frames), loader, std::move(axes), nullptr);
}

Pipeline Pipeline::only(const MainBranch& branch) const {
  Pipeline part = *this;
  part.stages_.clear();
  for (std::size_t place = 0; place < stages_.size(); ++place) {
    if (branch.has_stage[place]) part.stages_.push_back(stages_[place]);
  }
  std::erase_if(part.inputs_, [&](const Value& input) { return !branch.reads.contains(input.key); });
  return part;
}

StreamLowering Pipeline::lower_stream(const ArraySpec& frame, ArrayLoader& loader, std::vector<Axis> axes,
                                      Index max_length) const {
  if (frame.elements() == 0) throw InputError(text("a stream's frames cannot be empty, as {} is", frame.describe()));
  if (std::ssize(frame.shape) >= kMaxAxes) throw InputError(text("a frame has fewer than {} axes", kMaxAxes));
  const auto arrays = std::make_shared<HeldArrays>(loader);
  const auto lower_run = [pipeline = *this, frame, arrays, axes](Index frames) {
    return pipeline.lower_frames(frames, frame, *arrays, axes);
  };
  std::shared_ptr<Endless> endless;
  std::optional<std::size_t> tail;
  const auto lower_live = [&](Index length) {
    endless = std::make_shared<Endless>();
    return lower_graph(frame.stacked(length), *arrays, axes, endless, tail);
  };
  CutLowering live;
  std::optional<TrialRuns> runs;
  try {
    live = lower_for_nominal_length(lower_live, max_length);
  } catch (const RefusedStage& refusal) {
    tail = refusal.place;
    live = lower_for_nominal_length(lower_live, max_length);
    runs = try_as_tail(refusal, lower_run, common_period(trace_flow(live.lowering.graph, *endless)));
    const bool is_growing = grows(refusal.place, *runs);
    if (is_growing && refusal.place + 1 < stages_.size()) throw;
    // Whoever asks for frames from a stream most often expects them as they come.
    if (const StageCall& call = stages_[refusal.place]; is_growing) {
      live.lowering.warnings.push_back(call.wiring.all().located(
          text("this {} needs all of the stream's frames, so they are kept, and its result comes only on closing",
               call.type->type)));
    }
  }
  StreamLowering stream = add_ending(std::move(live), *endless, runs);
  if (stream.ending) {
    arrays->detach();
    stream.ending->arrays = arrays;
    const MainBranch branch = find_main_branch(stages_, (runs ? runs->shorter.lowering : stream.lowering).stages);
    stream.ending->lower = [whole = *this, main = only(branch), branch, frame, arrays, axes](Index frames) {
      try {
        return whole.lower_frames(frames, frame, *arrays, axes);
      } catch (const InputError&) {
        if (branch.is_whole()) throw;
      }
      return branch.among_all_stages(main.lower_frames(frames, frame, *arrays, axes));
    };
  }
  return stream;
}

}  // namespace refocal
