#pragma once

#include "io/run/run_result.hpp"

namespace refocal {

/// The result of a process that does all the work. Its files become the result themselves.
class LoneResult final : public RunResult {
 public:
  /// The communicator has no other process. Throws InputError if the output may not be written, or an unfinished run
  /// may be neither resumed nor dropped.
  LoneResult(ResultRequest request, Communicator& communicator);
  /// Keeps what is worth resuming, and removes the rest.
  ~LoneResult() override;

  void prepare_early() override;
  [[nodiscard]] Plan plan(const Graph& graph, const Limits& limits) override;
  void begin(const Plan& plan) override;
  [[nodiscard]] std::vector<Sink*> sinks() override { return files_->sinks(); }
  [[nodiscard]] CheckpointStore& checkpoints() override { return *checkpointer_; }
  std::vector<Reading> commit(const std::function<void()>& poll) override;
  void discard() noexcept override;

 private:
  void adopt_earlier_run();
  void drop_earlier_run(std::string_view why);
  void check_target() const;
  void name_files(const Journal& journal, const std::vector<Shape>& tiles);
  void start_afresh(const std::vector<Shape>& tiles);
  void reopen(const Journal& journal, const std::vector<Shape>& tiles);

  RunFolder folder_;
  std::optional<Journal> journal_;
  /// Whether the journal is of a run to go on with. If not, it says what to clear away.
  bool resumes_ = false;
  /// Whether the folder's files are this run's, and are removed unless they hold saved work.
  bool has_begun_ = false;
  std::unique_ptr<ResultFiles> files_;
};

}  // namespace refocal
