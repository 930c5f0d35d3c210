#include "runner/closing_length.hpp"

#include <algorithm>
#include <ranges>

#include "engine/core/error.hpp"
#include "engine/live/periods.hpp"

namespace refocal {
namespace {

/// How many frames a run has in an array that is kept. It is none if the run leaves that out.
Index length_of(const Ending::Kept& kept, const CutLowering& run) {
  const ArrayId cut = run.cuts[kept.cut];
  return cut == kLeftOut ? 0 : run.lowering.graph.arrays[cut].shape[kept.axis];
}

/// Throws InputError unless a run of this length has the arrays that were kept.
ClosingLength match_at(Index frames, const Ending& ending, const std::vector<std::shared_ptr<Source>>& frames_kept) {
  const CutLowering run = ending.lower(frames);
  for (std::size_t i = 0; const Ending::Kept& kept : ending.kept) {
    const Source* const source = frames_kept[i++].get();
    if (source != nullptr && run.cuts[kept.cut] != kLeftOut && length_of(kept, run) != source->spec().shape.front())
      throw InputError("that is too few for one of its stages");
  }
  return {frames, !contains(run.cuts, kLeftOut)};
}

/// The longest start that a run accepts in the period that ends at `most`.
StreamStart start_within(Index most, Index period, const Ending& ending) {
  for (Index frames = most; frames > std::max<Index>(most - std::min(period, kMaxShiftOfPeriods), 0); --frames) {
    try {
      const CutLowering run = ending.lower(frames);
      StreamStart start{frames};
      for (const Ending::Kept& kept : ending.kept) start.kept.push_back(length_of(kept, run));
      return start;
    } catch (const InputError&) {
      continue;
    }
  }
  return {0, Shape(ending.kept.size())};
}

}  // namespace

// The frames that are left over are less than a period, and whole periods are the likeliest lengths without them.
ClosingLength find_closing_length(Index frames, const std::set<Index>& periods, const Ending& ending,
                                  const std::vector<std::shared_ptr<Source>>& frames_kept) {
  std::exception_ptr first_error;
  ClosingLength found;
  const auto is_whole_at = [&](Index length) {
    try {
      if (const ClosingLength next = match_at(length, ending, frames_kept); next.is_whole || found.frames == 0)
        found = next;
    } catch (const InputError&) {
      if (!first_error) first_error = std::current_exception();
    }
    return found.is_whole;
  };
  if (is_whole_at(frames)) return found;
  const Index too_few = std::max<Index>(frames - *periods.rbegin(), 0);
  for (const Index period : std::views::reverse(periods)) {
    for (Index length = (frames - 1) / period * period; length > too_few; length -= period) {
      if (is_whole_at(length)) return found;
    }
  }
  if (found.frames == 0) std::rethrow_exception(first_error);
  return found;
}

StreamStart longest_start(Index frames, Index period, const Ending& ending, const Shape& available) {
  const auto fits = [&](Index periods) {
    return std::ranges::equal(start_within(periods * period, period, ending).kept, available, std::less_equal());
  };
  const auto counts = std::views::iota(Index{1}, frames / period + 1);
  return start_within((std::ranges::partition_point(counts, fits) - counts.begin()) * period, period, ending);
}

}  // namespace refocal
