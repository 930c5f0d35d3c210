#pragma once

#include "io/resume/checkpointer.hpp"
#include "io/resume/result_files.hpp"

namespace refocal {

struct ResumeRules {
  bool resume = false;
  double checkpoint_seconds = 10;
  std::optional<std::filesystem::path> scratch;
};

/// What is to be written.
struct ResultOrder {
  Address address;
  /// Each further output of the graph has a reading, whose values the run overwrites.
  ResultContent content;
  ResultForm form;
};

/// A run's result file, with all that lets another process finish it. Call `plan`, `begin`, the job and `commit`.
class ResumableResult final : public Interface {
 public:
  /// Throws InputError if the output may not be written, or an unfinished run may be neither resumed nor dropped.
  ResumableResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity);
  /// Keeps what is worth resuming, and removes the rest.
  ~ResumableResult() override;

  [[nodiscard]] const Address& address() const { return order_.address; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_.path(); }

  /// Whether the run to resume has finished already, so that there is nothing to do.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  /// Optional: starts on the files' space, if that needs no plan and harms no earlier run.
  void prepare_early();

  /// The unfinished run's, or else a new one.
  [[nodiscard]] Plan plan(const Graph& graph, const Limits& limits);

  /// Checks the disks' space, and makes or reopens the files.
  void begin(const Plan& plan);

  /// What a user should know of an earlier run that is dropped, whole or in part.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  [[nodiscard]] std::vector<Sink*> sinks() { return files_->sinks(); }
  [[nodiscard]] Keeper& keeper() { return *checkpointer_; }

  /// Gives the file its name, and returns the readings. `poll` may throw to stop it.
  std::vector<Reading> commit(const std::function<void()>& poll);

  /// Nothing that was written is to be kept.
  void discard() noexcept;

  /// After a failure. Returns how many chunks a new process need not do.
  Index save() noexcept;

 private:
  void adopt_earlier_run();
  void drop_earlier_run(const std::string& why);
  void check_target() const;
  void start_afresh(const Shape& tile);
  void reopen(const Plan& plan, const Shape& tile);
  /// Moves the bookmark back to before any scratch file that is gone, and returns those that it does not vouch for.
  std::vector<std::filesystem::path> take_stock(const Plan& plan, Journal& journal);
  [[nodiscard]] Index scratch_to_come(const Plan& plan, const Journal& journal) const;
  void require_space(const Journal& journal, Index scratch) const;

  ResultOrder order_;
  OutputTarget target_;
  ResumeRules rules_;
  RunIdentity identity_;
  RunFolder folder_;
  std::optional<Journal> journal_;
  /// Whether that is a run to go on with. If not, it is there to be cleared away.
  bool resumes_ = false;
  bool is_complete_ = false;
  bool has_begun_ = false;
  std::vector<std::string> notices_;
  std::unique_ptr<ResultFiles> files_;
  std::unique_ptr<Checkpointer> checkpointer_;
};

}  // namespace refocal
