#pragma once

#include <set>

#include "pipeline/ending.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal {

/// The stages that the last one comes from. A stream that is too short for a further output can still run these.
struct MainBranch {
  std::vector<bool> has_stage;
  /// The labels of all that they read.
  std::set<std::string> reads;

  [[nodiscard]] bool is_whole() const;
  /// Takes a lowering of these stages alone, and gives each of the others the cut kLeftOut.
  [[nodiscard]] CutLowering among_all_stages(CutLowering run) const;
};

/// `summaries` are from a lowering of all the calls.
MainBranch find_main_branch(const std::vector<StageCall>& calls, const std::vector<StageSummary>& summaries);

}  // namespace refocal
