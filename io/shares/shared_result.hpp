#pragma once

#include "io/resume/run_result.hpp"
#include "io/shares/part_file.hpp"
#include "io/shares/share_checkpoint_store.hpp"

namespace refocal {

/// The result of a rank or a shard. Ranks make the same calls, and their leader joins the parts; a shard leaves its
/// part for merge_shares.
class SharedResult final : public RunResult {
 public:
  /// Without `shard`, the share is the communicator's rank. Throws InputError as ResumableResult does.
  SharedResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity,
               Communicator& communicator, const std::optional<Share>& shard);
  ~SharedResult() override { save(); }

  [[nodiscard]] Plan plan(const Graph& graph, const Limits& limits) override;
  void begin(const Plan& plan) override;
  [[nodiscard]] std::vector<Sink*> sinks() override { return part_->sinks(); }
  [[nodiscard]] CheckpointStore& checkpoints() override { return *checkpoints_; }
  /// Only a leader of ranks gets the readings.
  std::vector<Reading> commit(const std::function<void()>& poll) override;
  void discard() noexcept override;
  Index save() noexcept override;

 private:
  void check_form() const;
  void adopt_earlier_run();
  void adopt_as_rank(const Manifest& earlier);
  void require_same_shares(const Manifest& earlier) const;
  void found(const Plan& plan);
  void require_one_pass(std::size_t passes) const;

  /// The share's journal, if it is to go on from that.
  std::optional<Journal> adopt_own_journal();
  /// Moves checkpoints back until every scratch file that any share is yet to read is there or will be made.
  void go_back_to_lost_scratch(const Plan& plan, Checkpoint& checkpoint);
  void let_go() noexcept;

  Communicator& communicator_;
  bool is_shard_;
  Share share_;
  SharesFolder folder_;
  /// The leader of ranks keeps other runs off the output.
  std::unique_ptr<RunFolder> output_lock_;
  Manifest manifest_;
  std::unique_ptr<RunFolder> own_;
  std::filesystem::path part_path_;
  std::unique_ptr<PartFile> part_;
  std::unique_ptr<Checkpointer> checkpointer_;
  std::unique_ptr<ShareCheckpointStore> checkpoints_;
};

}  // namespace refocal
