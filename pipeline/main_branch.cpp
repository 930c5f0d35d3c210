#include "pipeline/main_branch.hpp"

#include <algorithm>
#include <ranges>

namespace refocal {

bool MainBranch::is_whole() const { return std::ranges::all_of(has_stage, std::identity()); }

CutLowering MainBranch::among_all_stages(CutLowering run) const {
  for (Index place = 0; place < std::ssize(has_stage); ++place) {
    if (!has_stage[place]) run.cuts.insert(run.cuts.begin() + place + 1, kLeftOut);
  }
  return run;
}

MainBranch find_main_branch(const std::vector<StageCall>& calls, const std::vector<StageSummary>& summaries) {
  MainBranch branch{std::vector<bool>(calls.size())};
  std::size_t place = calls.size();
  bool feeds_next = true;
  std::set<std::string> reads;
  // In reverse, a body's stages come before the stage round them, and the inputs come last.
  for (const StageSummary& stage : std::views::reverse(summaries)) {
    reads.insert(stage.reads.begin(), stage.reads.end());
    if (stage.depth > 0 || place == 0) continue;
    const Value* const input = calls[--place].wiring.find("input");
    if (input != nullptr) reads.insert(input->text);
    const bool is_needed = feeds_next || branch.reads.contains(stage.label);
    branch.has_stage[place] = is_needed;
    feeds_next = is_needed && input == nullptr;
    if (is_needed) branch.reads.merge(reads);
    reads.clear();
  }
  return branch;
}

}  // namespace refocal
