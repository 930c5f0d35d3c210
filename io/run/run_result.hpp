#pragma once

#include "io/checkpoint/checkpointer.hpp"
#include "io/checkpoint/resume_policy.hpp"
#include "io/distributed/communicator.hpp"
#include "io/output/format.hpp"

namespace refocal {

/// All that says which result a run writes, and under what rules.
struct ResultRequest {
  const OutputFormat& format;
  ResultOrder order;
  OutputRules output;
  ResumeRules resume;
  RunIdentity identity;
};

/// A run's result, with all that lets another process finish it. Call `plan`, `begin`, the job and `commit`.
///
/// Every process writes one share of a group's work, and a lone process is a group of one. This class resumes such a
/// share. Those that derive from it only know where its files lie, and how they become the result.
class RunResult : public Interface {
 public:
  /// Where each output will be found. The main one comes first.
  [[nodiscard]] const std::vector<Address>& addresses() const { return addresses_; }
  [[nodiscard]] const Address& address() const { return addresses_.front(); }
  [[nodiscard]] const std::filesystem::path& target() const { return target_.path(); }

  /// Whether the run to resume has finished already, so that there is nothing to do.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  /// What a user should know of an earlier run that is dropped, whole or in part.
  [[nodiscard]] const std::vector<std::string>& notices() const { return policy_.notices(); }

  /// Starts on the files' space, if that needs no plan and harms no earlier run. The call may be left out.
  virtual void prepare_early() {}

  /// Returns the unfinished run's plan, or else a new one.
  [[nodiscard]] virtual Plan plan(const Graph& graph, const Limits& limits) = 0;

  /// Checks the disks' space, and makes or reopens the files.
  virtual void begin(const Plan& plan) = 0;

  [[nodiscard]] virtual std::vector<Sink*> sinks() = 0;
  [[nodiscard]] virtual CheckpointStore& checkpoints() = 0;

  /// Gives the file its name, and returns the readings. `poll` may throw to stop it.
  virtual std::vector<Reading> commit(const std::function<void()>& poll) = 0;

  /// Gives up all that was written.
  virtual void discard() noexcept = 0;

  /// Saves what it can after a failure, and returns how many chunks a new process need not do.
  Index save() noexcept { return checkpointer_ ? checkpointer_->salvage().chunks_saved : 0; }

 protected:
  /// Throws InputError if the output may not be written, unless it may be the finished result that is to be resumed.
  RunResult(ResultRequest request, Communicator& communicator, Share share);

  /// Throws InputError if it was finished under other defaults, and may not be replaced.
  [[nodiscard]] bool has_finished_before() const;

  /// The shape in which each output is written.
  [[nodiscard]] std::vector<Shape> output_tiles(const Plan& plan) const;

  /// Goes on from the journal's checkpoint, as far as the scratch files allow, and starts to save new ones. The folder
  /// and the open files must outlive `checkpointer_`. All processes of the group call it.
  void start_checkpoints(const Plan& plan, const RunFolder& folder, OutputFiles& files, Journal& journal, bool resumes);

  void require_space(const OutputFiles& files, const Journal& journal, Index scratch_bytes) const;

  /// Tells the user of attributes that were left out, and returns the layout.
  FileLayout accept(LaidOut laid_out);

  const OutputFormat& format_;
  ResultOrder order_;
  std::vector<Address> addresses_;
  OutputTarget target_;
  ResumePolicy policy_;
  Communicator& communicator_;
  Share share_;
  bool is_complete_ = false;
  std::unique_ptr<Checkpointer> checkpointer_;
};

}  // namespace refocal
