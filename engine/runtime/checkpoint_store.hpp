#pragma once

#include <memory>

#include "engine/core/error.hpp"
#include "engine/planner/sharing.hpp"
#include "engine/platform/file.hpp"

namespace refocal {

/// Holds a run's scratch files, and may keep them and its checkpoints for another process. It is called on the run's
/// thread.
class CheckpointStore : public Interface {
 public:
  /// Opens an intermediate's file, and gives it this size.
  virtual std::shared_ptr<const platform::File> open(ArrayId array, Index bytes) = 0;
  /// Is told that no later pass reads an intermediate.
  virtual void release(ArrayId /*array*/) {}

  /// Where the run is to start. The files of the intermediates that are in use there must be as they were left.
  [[nodiscard]] virtual Checkpoint start() const { return {}; }
  /// Whether the run should let its chunks finish, so as to give a checkpoint.
  [[nodiscard]] virtual bool wants_checkpoint() const { return false; }
  /// Takes a checkpoint. One comes when it is wanted, after each pass, and for what was done before a failure.
  virtual void note(const Checkpoint& /*checkpoint*/) {}

  /// This process's share of each pass. If there are several shares, all intermediates are on the disk, in one file for
  /// each share.
  [[nodiscard]] virtual Share share() const { return {}; }
  /// Returns when every share has ended this pass, and what they wrote can be read.
  virtual void end_pass(std::size_t /*pass*/) {}
  /// Opens a share's file of an intermediate, once end_pass has returned for the pass that wrote it.
  virtual std::shared_ptr<const platform::File> open_written(ArrayId /*array*/, Index /*share*/) {
    fail_check("a checkpoint store of several shares opens their files", __FILE__, __LINE__);
  }
};

}  // namespace refocal
