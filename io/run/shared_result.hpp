#pragma once

#include "io/distributed/share_checkpoint_store.hpp"
#include "io/run/run_result.hpp"

namespace refocal {

/// The result of a rank or a shard, which writes one part. Ranks make the same calls, and their leader joins the parts;
/// a shard leaves its part for merge_shares.
class SharedResult final : public RunResult {
 public:
  /// Without `shard`, the share is the communicator's rank. Throws InputError as LoneResult does.
  SharedResult(ResultRequest request, Communicator& communicator, const std::optional<Share>& shard);
  ~SharedResult() override;

  [[nodiscard]] Plan plan(const Graph& graph, const Limits& limits) override;
  void begin(const Plan& plan) override;
  [[nodiscard]] std::vector<Sink*> sinks() override { return part_->sinks(); }
  [[nodiscard]] CheckpointStore& checkpoints() override { return *checkpoints_; }
  /// Only a leader of ranks gets the readings.
  std::vector<Reading> commit(const std::function<void()>& poll) override;
  void discard() noexcept override;

 private:
  /// Throws InputError if the result cannot be written in shares.
  [[nodiscard]] const ShareFormat& share_format() const;
  void adopt_earlier_run();
  void require_same_shares(const Manifest& earlier) const;
  void require_one_pass(std::size_t passes) const;
  /// Makes the folder that all shares work in, with the manifest.
  void start_group(const Plan& plan);
  [[nodiscard]] ShareBoxes boxes_of_share(const Plan& plan, Index number) const;

  /// Returns the share's journal, if it is to go on from that.
  std::optional<Journal> adopt_own_journal();
  void close_files() noexcept;

  bool is_shard_;
  const ShareFormat& shares_;
  SharesFolder folder_;
  /// The leader of ranks keeps other runs off the output.
  std::unique_ptr<RunFolder> output_lock_;
  Manifest manifest_;
  std::unique_ptr<RunFolder> own_;
  std::filesystem::path part_path_;
  std::unique_ptr<OutputFiles> part_;
  std::unique_ptr<ShareCheckpointStore> checkpoints_;
};

}  // namespace refocal
