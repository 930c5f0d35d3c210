#pragma once

#include "io/checkpoint/run_folder.hpp"
#include "io/distributed/communicator.hpp"

namespace refocal {

/// What one process's scratch files are worth when it starts or resumes its share of a plan.
struct ScratchStock {
  /// The pass, counted from 0, that the group has to go back to because a file is lost.
  std::optional<std::size_t> back_to;
  /// The arrays that the checkpoint vouches for, and that some process has yet to read.
  std::vector<ArrayId> kept;
  /// The files of all other arrays, which need not exist.
  std::vector<std::filesystem::path> stale;
  /// How much more of the disk the scratch files will take, once the stale ones are removed.
  Index bytes_to_come = 0;
};

/// Moves the journal's checkpoint back until every scratch file that the group has yet to read is there or will be
/// made again. All processes of the communicator call it. A group of one also follows `scratch` to another folder.
ScratchStock take_stock(const Plan& plan, const Share& share, Communicator& communicator, const RunFolder& folder,
                        const std::optional<std::filesystem::path>& scratch, Journal& journal);

}  // namespace refocal
