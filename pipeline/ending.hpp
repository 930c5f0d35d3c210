#pragma once

// Some of a stream's results can only come from a run on its true length, once it has been closed. They are those of
// its tail, the stages from one that needs the end, and those that wait for a head which the stream was too short for.
// The stream keeps the frames that such a run reads.

#include <limits>

#include "pipeline/held_arrays.hpp"
#include "pipeline/lowering.hpp"

namespace refocal {

/// A lowering with the array of the main input, and then that of each stage's result. These are its cuts.
struct CutLowering {
  Lowering lowering;
  std::vector<ArrayId> cuts;
};

/// The cut of a stage that a lowering leaves out.
inline constexpr ArrayId kLeftOut = std::numeric_limits<ArrayId>::max();

struct Ending {
  /// An endless array that is kept. The stream's graph has it as a further output, with its frames first.
  struct Kept {
    std::size_t cut = 0;
    std::size_t axis = 0;
    std::size_t output = 0;
    /// Otherwise it is needed only until the heads have their frames.
    bool is_for_tail = false;
    /// If so, a stream that is too short never makes it.
    bool waits_for_head = false;
    /// Only the frames first + i·step are read.
    Index first = 0;
    Index step = 1;
  };

  /// One of the lowering's outputs or readings.
  struct Result {
    /// Its place among the outputs of the stream's graph, unless the tail makes it.
    std::optional<std::size_t> output;
    bool waits_for_head = false;
    /// For one of the tail: its form in a run, and the axis that grows with the stream, if any.
    ArraySpec spec;
    std::optional<std::size_t> axis;
  };

  /// What is left to run.
  struct Remainder {
    Lowering lowering;
    /// It reads `sources`, and has an output for each result that was asked for.
    Graph graph;
    std::vector<Source*> sources;
  };

  std::vector<Kept> kept;
  std::vector<Result> results;
  std::shared_ptr<HeldArrays> arrays;
  /// Lowers the whole pipeline for a run on this many frames, with `arrays`. If they are too few for that, it lowers
  /// only the stages that the main output comes from.
  std::function<CutLowering(Index frames)> lower;

  /// `frames_kept` has a source for each of `kept`, or null. Throws InputError if a run refuses so few frames.
  [[nodiscard]] Remainder remainder(Index frames, const std::vector<std::size_t>& wanted,
                                    const std::vector<std::shared_ptr<Source>>& frames_kept) const;
};

/// What a pipeline does with a stream.
struct StreamLowering {
  /// Its outputs and readings are all the pipeline's. Its graph makes those that come while the stream runs.
  Lowering lowering;
  /// Null if that is all of them, however the stream ends.
  std::shared_ptr<Ending> ending;
};

/// Two runs of a pipeline that has a tail, on different numbers of frames.
struct TrialRuns {
  CutLowering shorter;
  CutLowering longer;
};

/// Finds what a stream must keep, and adds that to its graph's outputs, which `endless` is told. `live` has the stages
/// before the tail. The ending lacks its `arrays` and `lower`.
StreamLowering add_ending(CutLowering live, Endless& endless, const std::optional<TrialRuns>& runs);

/// An endless axis, which lists its first two coordinates, with those of these frames instead.
Axis even_axis(Axis axis, Interval frames);

/// The axes along which two arrays differ in length.
std::vector<std::size_t> axes_that_differ(const ArraySpec& one, const ArraySpec& other);

}  // namespace refocal
