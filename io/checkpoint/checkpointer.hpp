#pragma once

#include <future>
#include <map>

#include "engine/runtime/checkpoint_store.hpp"
#include "io/checkpoint/run_folder.hpp"
#include "io/output/files.hpp"

namespace refocal {

/// Writes a run's checkpoints into its journal, each only once all that it speaks of is on the disk. The run goes on
/// meanwhile.
class Checkpointer final : public CheckpointStore {
 public:
  struct Rules {
    double seconds_apart = 0;
    bool sync = true;
  };

  /// The run starts at the journal's checkpoint. The folder and the results must outlive this.
  Checkpointer(const RunFolder& folder, Plan plan, Journal journal, const OutputFiles& results, Rules rules);

  std::shared_ptr<const platform::File> open(ArrayId array, Index bytes) override;
  void release(ArrayId array) override;
  [[nodiscard]] Checkpoint start() const override { return first_journal_.checkpoint; }
  [[nodiscard]] bool wants_checkpoint() const override;
  void note(const Checkpoint& checkpoint) override;

  /// Saves the latest checkpoint, and waits.
  void settle();

  /// Tries to save the latest checkpoint after a failure, and returns the journal that stands.
  const Journal& salvage() noexcept;

  /// The journal as it was last saved. Call it only after `settle`, which may have thrown.
  [[nodiscard]] const Journal& journal() const { return journal_; }

 private:
  /// Starts on the latest checkpoint, once the one before is saved.
  void save();
  void wait();

  const RunFolder& folder_;
  Plan plan_;
  /// The saving thread has this one, so the run's thread takes files' names from the other.
  Journal journal_;
  const Journal first_journal_;
  Rules rules_;
  const OutputFiles& results_;
  std::map<ArrayId, std::shared_ptr<const platform::File>> scratch_;
  Checkpoint latest_;
  bool is_saved_ = false;
  /// After a sync has failed, the next may succeed although the data is lost.
  bool is_broken_ = false;
  double began_;
  double last_save_;
  std::future<void> saving_;  // It comes last, so that it is waited for first.
};

}  // namespace refocal
