#include "runner/kept_frames.hpp"

#include "engine/live/periods.hpp"
#include "runner/closing_length.hpp"

namespace refocal {
namespace {

/// The closing run's results of a fixed size may need the same disk. If the caller writes files, so may the results of
/// the frames that are still in the job's rings when it stops taking more.
Index room_for_results(const Ending& ending, const LivePlan& plan, bool results_go_to_files) {
  const Flow& flow = plan.flow;
  double frames_in_rings = 0;
  for (const auto& [array, ring] : plan.rings) {
    if (flow.arrays[array].axis) frames_in_rings += static_cast<double>(ring.capacity) / flow.arrays[array].rate;
  }
  Index bytes = kBytesForCheckpoints;
  for (const Ending::Result& result : ending.results) {
    if (!result.output && !result.axis) bytes += result.spec.bytes();
    if (!result.output || !results_go_to_files) continue;
    const ArrayId array = flow.graph.outputs[*result.output];
    ArraySpec rest = flow.graph.arrays[array];
    if (const std::optional<std::size_t> axis = flow.arrays[array].axis)
      rest.shape[*axis] = std::llround(std::ceil(frames_in_rings * flow.arrays[array].rate));
    bytes += rest.bytes();
  }
  return bytes;
}

}  // namespace

KeptFrames::KeptFrames(const Ending& ending, LiveJob& job, Index bytes_each,
                       const std::filesystem::path& scratch_folder, bool results_go_to_files)
    : ending_(ending), job_(job), memory_bytes_(bytes_each * std::ssize(ending.kept)) {
  const Graph& graph = job.plan().flow.graph;
  const Index spared = room_for_results(ending, job.plan(), results_go_to_files);
  for (const Ending::Kept& kept : ending.kept)
    spools_.emplace_back(std::in_place, graph.arrays[graph.outputs[kept.output]].frame(), bytes_each, scratch_folder,
                         spared);
}

void KeptFrames::take_ready() try {
  const bool has_heads = job_.has_all_heads();
  const std::vector<Interval> ready = job_.ready();
  for (std::size_t i = 0; const Ending::Kept& kept : ending_.kept) {
    std::optional<Spool>& spool = spools_[i++];
    if (spool && has_heads && !kept.is_for_tail) {
      job_.release(kept.output);
      spool.reset();
    }
    if (spool && !is_full_) take_ready(kept, ready[kept.output], *spool);
  }
} catch (const RunError& error) {
  why_full_ = error.what();
  is_full_ = true;
  for (const Ending::Kept& kept : ending_.kept) job_.release(kept.output);
}

void KeptFrames::take_ready(const Ending::Kept& kept, Interval ready, Spool& spool) {
  const Index at_once = kept.step == 1 ? ceil_div(kClosingBlockBytes, spool.frame_bytes()) : 1;
  for (Index next = ready.begin; next < ready.end();) {
    const Index first = std::min(kept.first + round_up(std::max<Index>(next - kept.first, 0), kept.step), ready.end());
    job_.take(kept.output, first - next, nullptr);
    const Interval frames{first, std::min(at_once, ready.end() - first)};
    if (frames.size > 0) spool.add(frames, [&](std::byte* to) { job_.take(kept.output, frames.size, to); });
    next = frames.end();
  }
}

KeptFrames::Start KeptFrames::read_back(Index most, bool is_cut_short) {
  const std::vector<Interval> given = job_.ready();
  std::vector<Spool*> read;
  StreamStart found{most};
  for (const Ending::Kept& kept : ending_.kept) {
    std::optional<Spool>& spool = spools_[read.size()];
    const bool is_read = is_cut_short ? !kept.waits_for_head : kept.is_for_tail;
    const Spool* const from = read.emplace_back(spool && is_read ? &*spool : nullptr);
    found.kept.push_back(from == nullptr ? kUnlimited : is_full_ ? from->end() : given[kept.output].end());
  }
  if (is_full_ || most < job_.frames_pushed())
    found = longest_start(most, common_period(job_.plan().flow), ending_, found.kept);
  Start start{found.frames};
  for (std::size_t i = 0; i < read.size() && found.frames > 0; ++i)
    start.sources.push_back(read[i] != nullptr ? read[i]->source(found.kept[i]) : nullptr);
  return start;
}

void KeptFrames::clear() {
  for (std::optional<Spool>& spool : spools_) spool.reset();
}

}  // namespace refocal
