#pragma once

#include "io/checkpoint/checkpointer.hpp"
#include "io/distributed/communicator.hpp"
#include "io/distributed/shares_folder.hpp"

namespace refocal {

/// Keeps one share's place, and passes its scratch files to the others. No two processes write the same file, and a
/// file is synced before any other opens it. So a network file system need only be consistent from close to open.
class ShareCheckpointStore final : public CheckpointStore {
 public:
  /// The arguments must outlive this.
  ShareCheckpointStore(Checkpointer& own, const SharesFolder& folder, const Manifest& manifest, Index share,
                       Communicator& communicator)
      : own_(own),
        folder_(folder),
        manifest_(manifest),
        share_(share),
        communicator_(communicator),
        latest_(own.start()) {}

  std::shared_ptr<const platform::File> open(ArrayId array, Index bytes) override;
  void release(ArrayId array) override { own_.release(array); }
  [[nodiscard]] Checkpoint start() const override { return own_.start(); }
  [[nodiscard]] bool wants_checkpoint() const override { return own_.wants_checkpoint(); }
  void note(const Checkpoint& checkpoint) override { own_.note(latest_ = checkpoint); }
  [[nodiscard]] Share share() const override { return {share_, manifest_.shares}; }
  void end_pass(std::size_t pass) override;
  std::shared_ptr<const platform::File> open_written(ArrayId array, Index share) override;

 private:
  Checkpointer& own_;
  const SharesFolder& folder_;
  const Manifest& manifest_;
  Index share_;
  Communicator& communicator_;
  Checkpoint latest_;
  /// The scratch files that this share has written in this pass.
  std::vector<std::shared_ptr<const platform::File>> written_;
};

}  // namespace refocal
