#include "io/run/scratch_stock.hpp"

#include <ranges>

#include "engine/planner/sharing.hpp"
#include "engine/runtime/disk_space.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Whether a share that is at the checkpoint has written to its file of the array, and a process that is at the pass
/// `earliest` will still read it.
bool is_in_use(const Plan& plan, const Intermediate& stored, const Share& share, const Checkpoint& at, Index earliest) {
  const Interval own = chunks_of(plan.passes[stored.first_pass], share);
  const bool has_written = at.pass > stored.first_pass || (at.pass == stored.first_pass && at.chunk > own.begin);
  return stored.on_disk && own.size > 0 && has_written && std::cmp_less_equal(earliest, stored.last_pass);
}

/// The most that the scratch files of all shares hold during any pass that is left.
Index peak_scratch_bytes(const Plan& plan, const Checkpoint& at) {
  Index peak = 0;
  const Shape saved = chunks_saved(plan, at);
  for (std::size_t pass = 0; pass < saved.size(); ++pass) {
    Index needed = 0;
    for (const Intermediate& stored : plan.intermediates) {
      if (stored.on_disk && stored.first_pass <= pass && pass <= stored.last_pass)
        needed += plan.graph.arrays[stored.array].bytes();
    }
    if (saved[pass] < plan.passes[pass].chunks) peak = std::max(peak, needed);
  }
  return peak;
}

}  // namespace

ScratchStock take_stock(const Plan& plan, const Share& share, Communicator& communicator, const RunFolder& folder,
                        const std::optional<fs::path>& scratch, Journal& journal) {
  // The processes of a larger group look for each other's files where the manifest says.
  const bool may_move = share.count == 1;
  const bool moves = may_move && scratch && *scratch != journal.scratch;
  Checkpoint& at = journal.checkpoint;
  const auto earliest_pass = [&] { return std::ranges::min(communicator.gather(static_cast<Index>(at.pass))); };
  Index lost = 0;
  Index earliest = earliest_pass();
  for (Index checked = -1; checked != earliest; checked = std::exchange(earliest, earliest_pass())) {
    for (const Intermediate& stored : std::views::reverse(plan.intermediates)) {
      if (!is_in_use(plan, stored, share, at, earliest)) continue;
      if (!moves && has_size(folder.scratch_file(journal, stored.array), plan.graph.arrays[stored.array].bytes()))
        continue;
      at = {stored.first_pass, 0, stored.first_pass > 0 ? at.diagnostics : Diagnostics{}};
      ++lost;
    }
  }

  ScratchStock stock{.bytes_to_come = peak_scratch_bytes(plan, at) / share.count};
  if (communicator.sum(lost) > 0) stock.back_to = earliest;
  for (const Intermediate& stored : plan.intermediates) {
    const fs::path file = folder.scratch_file(journal, stored.array);
    is_in_use(plan, stored, share, at, earliest) ? stock.kept.push_back(stored.array) : stock.stale.push_back(file);
    if (!moves) stock.bytes_to_come -= bytes_on_disk(file);
  }
  if (moves || (may_move && !is_directory(folder.scratch_folder(journal)))) journal.scratch = scratch.value_or("");
  journal.outline.on_disk = outline_of(plan).on_disk;
  journal.chunks_saved = chunks_spared(plan, share, at);
  return stock;
}

}  // namespace refocal
