#pragma once

#include <memory>

#include "engine/core/error.hpp"
#include "engine/planner/sharing.hpp"
#include "engine/platform/file.hpp"

namespace refocal {

/// Holds a run's scratch files, and may keep them and its place for another process. It is called on the run's thread.
class CheckpointStore : public Interface {
 public:
  /// The file of an intermediate, of this size.
  virtual std::shared_ptr<const platform::File> open(ArrayId array, Index bytes) = 0;
  /// No later pass reads it.
  virtual void release(ArrayId /*array*/) {}

  /// Where the run is to start. The files of the intermediates that are in use there must be as they were left.
  [[nodiscard]] virtual Checkpoint start() const { return {}; }
  /// Whether the run should let its chunks finish, so as to give a checkpoint.
  [[nodiscard]] virtual bool wants_checkpoint() const { return false; }
  /// Also called after each pass, and for what was done before a failure.
  virtual void note(const Checkpoint& /*checkpoint*/) {}

  /// Of each pass, where several processes run the plan. All intermediates are then on the disk, in a file a share.
  [[nodiscard]] virtual Share share() const { return {}; }
  /// Returns when every share has ended this pass, and what they wrote can be read.
  virtual void end_pass(std::size_t /*pass*/) {}
  /// After that, a share's file of an intermediate.
  virtual std::shared_ptr<const platform::File> open_written(ArrayId /*array*/, Index /*share*/) {
    fail_check("a checkpoint store of several shares opens their files", __FILE__, __LINE__);
  }
};

}  // namespace refocal
