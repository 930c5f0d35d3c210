#pragma once

#include "io/resume/checkpointer.hpp"
#include "io/resume/result_files.hpp"
#include "io/resume/run_result.hpp"

namespace refocal {

/// The result of a run in one process.
class ResumableResult final : public RunResult {
 public:
  /// Throws InputError if the output may not be written, or an unfinished run may be neither resumed nor dropped.
  ResumableResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity);
  /// Keeps what is worth resuming, and removes the rest.
  ~ResumableResult() override;

  void prepare_early() override;
  [[nodiscard]] Plan plan(const Graph& graph, const Limits& limits) override;
  void begin(const Plan& plan) override;
  [[nodiscard]] std::vector<Sink*> sinks() override { return files_->sinks(); }
  [[nodiscard]] CheckpointStore& checkpoints() override { return *checkpointer_; }
  std::vector<Reading> commit(const std::function<void()>& poll) override;
  void discard() noexcept override;
  Index save() noexcept override;

 private:
  void adopt_earlier_run();
  void drop_earlier_run(const std::string& why);
  void check_target() const;
  void start_afresh(const Shape& tile);
  void reopen(const Plan& plan, const Shape& tile);
  /// Moves the checkpoint back to before any scratch file that is gone, and returns those that it does not vouch for.
  std::vector<std::filesystem::path> take_stock(const Plan& plan, Journal& journal);
  [[nodiscard]] Index scratch_to_come(const Plan& plan, const Journal& journal) const;
  void require_space(const Journal& journal, Index scratch) const;

  RunFolder folder_;
  std::optional<Journal> journal_;
  /// Whether that is a run to go on with. If not, it is there to be cleared away.
  bool resumes_ = false;
  bool has_begun_ = false;
  std::unique_ptr<ResultFiles> files_;
  std::unique_ptr<Checkpointer> checkpointer_;
};

}  // namespace refocal
