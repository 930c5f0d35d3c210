#pragma once

#include "engine/runtime/checkpoint_store.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/output_target.hpp"
#include "io/result/content.hpp"
#include "io/resume/journal.hpp"

namespace refocal {

/// How a run of format 1 knew the pipeline. That left defaults out, and some of them have changed.
struct FormerIdentity {
  /// A digest for each way in which the pipeline could be written.
  std::vector<std::string> pipelines;
  /// The flags that would make it mean today what it meant then. Empty if it does.
  std::string old_defaults;
};

struct ResumeRules {
  bool resume = false;
  double checkpoint_seconds = 10;
  std::optional<std::filesystem::path> scratch;
  FormerIdentity former;
};

/// What is to be written.
struct ResultOrder {
  Address address;
  /// Each further output of the graph has a reading, whose values the run overwrites.
  ResultContent content;
  ResultForm form;
};

/// A run's result, with all that lets another process finish it. Call `plan`, `begin`, the job and `commit`.
class RunResult : public Interface {
 public:
  [[nodiscard]] const Address& address() const { return order_.address; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_.path(); }

  /// Whether the run to resume has finished already, so that there is nothing to do.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  /// What a user should know of an earlier run that is dropped, whole or in part.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  /// Optional: starts on the files' space, if that needs no plan and harms no earlier run.
  virtual void prepare_early() {}

  /// The unfinished run's, or else a new one.
  [[nodiscard]] virtual Plan plan(const Graph& graph, const Limits& limits) = 0;

  /// Checks the disks' space, and makes or reopens the files.
  virtual void begin(const Plan& plan) = 0;

  [[nodiscard]] virtual std::vector<Sink*> sinks() = 0;
  [[nodiscard]] virtual CheckpointStore& checkpoints() = 0;

  /// Gives the file its name, and returns the readings. `poll` may throw to stop it.
  virtual std::vector<Reading> commit(const std::function<void()>& poll) = 0;

  /// Nothing that was written is to be kept.
  virtual void discard() noexcept = 0;

  /// After a failure. Returns how many chunks a new process need not do.
  virtual Index save() noexcept = 0;

 protected:
  /// An unfinished run that took less is dropped unasked.
  static constexpr double kPreciousSeconds = 60;

  /// Throws InputError if the output may not be written, unless it may be the finished result that is to be resumed.
  RunResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity);

  /// For a run that has done nothing, with a new token.
  [[nodiscard]] Journal new_journal() const;
  /// Throws InputError if it was finished under other defaults, and may not be replaced.
  [[nodiscard]] bool has_finished_before() const;
  /// Throws InputError, which says what has changed since that was written.
  void require_same_run(const Journal& journal) const;
  void note_restart(const std::string& why);
  void note_attributes_left_out(const std::vector<std::string>& names);

  ResultOrder order_;
  OutputTarget target_;
  ResumeRules rules_;
  RunIdentity identity_;
  bool is_complete_ = false;
  std::vector<std::string> notices_;
};

}  // namespace refocal
