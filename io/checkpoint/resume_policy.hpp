#pragma once

#include <functional>

#include "io/checkpoint/journal.hpp"

namespace refocal {

/// How a run of format 1 knew the pipeline and the input. It left defaults out, and some of them have changed.
struct FormerIdentity {
  /// A digest for each way in which the pipeline could be written.
  std::vector<std::string> pipelines;
  std::string input;
  /// The flags that would make the pipeline mean today what it meant then. It is empty if none are needed.
  std::string old_defaults;
};

struct ResumeRules {
  bool resume = false;
  double checkpoint_seconds = 10;
  std::optional<std::filesystem::path> scratch;
  /// It is called only when a run of format 1 is found, since it reads the pipeline's arrays again.
  std::function<FormerIdentity()> former;
};

/// Decides what becomes of the work that an earlier run has left. It is the same for a lone process, for ranks and
/// for shards. docs/failures.md has the rules.
class ResumePolicy {
 public:
  /// `storage` says how the output is stored, which is part of a run's identity. `force` lets earlier work be dropped.
  ResumePolicy(ResumeRules rules, RunIdentity identity, std::string storage, bool force);

  [[nodiscard]] const ResumeRules& rules() const { return rules_; }
  [[nodiscard]] const RunIdentity& identity() const { return identity_; }

  /// The journal of a run that has done nothing yet. Its token is new.
  [[nodiscard]] Journal new_journal() const;

  /// Whether this run made the finished result `name`, which has recorded that identity. Throws InputError if the
  /// result was made under other defaults, and may not be replaced.
  [[nodiscard]] bool has_made(const std::string& recorded, const std::string& name) const;

  /// Whether to go on with the run in `folder`, which has saved so many seconds of work, if any. Throws InputError if
  /// it may be neither resumed nor dropped.
  [[nodiscard]] bool goes_on(const std::filesystem::path& folder, std::optional<double> seconds_saved);

  /// Throws InputError, with a clause for refuse_unfinished that says what has changed since the journal was written.
  void require_same_run(const Journal& journal) const;

  /// Whether the user has asked for a fresh start, whatever is lost by it.
  [[nodiscard]] bool may_drop_anything() const { return force_ && !rules_.resume; }

  /// Tells the user what becomes of an earlier run.
  void note(std::string notice) { notices_.push_back(std::move(notice)); }
  void note_restart(std::string_view why);
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

 private:
  [[nodiscard]] FormerIdentity former() const;

  ResumeRules rules_;
  RunIdentity identity_;
  std::string storage_;
  bool force_;
  std::vector<std::string> notices_;
};

/// The seconds of work that a journal vouches for. Nothing if it has saved no chunk.
std::optional<double> seconds_saved(const Journal& journal);

/// False if the journal's run did not sync, and the machine has been down since.
bool is_durable(const Journal& journal);

/// Throws InputError, which says that the folder holds an unfinished run, then the clause, and then what to do.
[[noreturn]] void refuse_unfinished(const std::filesystem::path& folder, std::string_view clause,
                                    std::string_view advice = "--force without --resume starts again");

}  // namespace refocal
