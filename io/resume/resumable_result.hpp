#pragma once

#include <deque>

#include "engine/core/axis.hpp"
#include "engine/runtime/file_endpoint.hpp"
#include "io/address.hpp"
#include "io/output_target.hpp"
#include "io/resume/checkpointer.hpp"

namespace refocal {

struct ResumeRules {
  bool resume = false;
  double checkpoint_seconds = 10;
  std::optional<std::filesystem::path> scratch;
};

/// A run's result file, with all that lets another process finish it. Call `plan`, `begin`, the job and `commit`.
class ResumableResult final : public Interface {
 public:
  /// Throws InputError if the output may not be written, or an unfinished run may be neither resumed nor dropped.
  ResumableResult(const Address& address, OutputRules output, ResumeRules rules, RunIdentity identity);
  /// Keeps what is worth resuming, and removes the rest.
  ~ResumableResult() override;

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_.path(); }

  /// Whether the run to resume has finished already, so that there is nothing to do.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  /// The unfinished run's, or else a new one.
  [[nodiscard]] Plan plan(const Graph& graph, const Limits& limits);

  /// Checks the disks' space, and makes or reopens the files. Each further output of the graph has a reading, whose
  /// values the run overwrites.
  void begin(const Plan& plan, const std::vector<Axis>& axes, std::vector<Reading> readings);

  /// What a user should know of an earlier run that is dropped, whole or in part.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  [[nodiscard]] std::vector<Sink*> sinks();
  [[nodiscard]] Keeper& keeper() { return *checkpointer_; }

  /// Gives the file its name, and returns the readings.
  std::vector<Reading> commit();

  /// After a failure. Returns how many chunks a new process need not do.
  Index save() noexcept;

 private:
  void adopt_earlier_run();
  void drop_earlier_run(const std::string& why);
  void start_afresh(const Plan& plan, const std::vector<Axis>& axes);
  /// Moves the bookmark back to before any scratch file that is gone, and removes those that it does not vouch for.
  void take_stock(const Plan& plan, Journal& journal);
  void require_space(const Plan& plan, const Journal& journal) const;

  Address address_;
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
  std::vector<Reading> readings_;
  std::shared_ptr<platform::File> file_;
  std::deque<FileSink> sinks_;
  std::unique_ptr<Checkpointer> checkpointer_;
};

}  // namespace refocal
