#include "io/resume/resumable_result.hpp"

#include <numeric>
#include <ranges>

#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/shares/shares_folder.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Whether the run has written to it, and will read it.
bool is_in_use(const Intermediate& stored, const Checkpoint& at) {
  return stored.on_disk && at.pass <= stored.last_pass && at.pass + (at.chunk > 0 ? 1 : 0) > stored.first_pass;
}

}  // namespace

ResumableResult::ResumableResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity)
    : RunResult(std::move(order), std::move(output), std::move(rules), std::move(identity)), folder_(target()) {
  target_.keep_private(folder_.path());
  try {
    adopt_earlier_run();
  } catch (const InputError& error) {
    throw InputError(text("{} holds an unfinished run, {}; --force without --resume starts again",
                          folder_.path().string(), error.what()));
  }
  is_complete_ = has_finished_before();
  is_complete_ ? folder_.clear(journal_) : check_target();
  if (const SharesFolder shares(target()); shares.holds_a_run())
    notices_.push_back(
        text("{} holds an unfinished run of ranks or shards, which is left as it is", shares.path().string()));
}

void ResumableResult::check_target() const try { target_.check(); } catch (const InputError& error) {
  if (!resumes_ || target_.rules().force) throw;
  throw InputError(text("{}. Give it beside --resume, so as to keep the unfinished run", error.what()));
}

ResumableResult::~ResumableResult() {
  if (!has_begun_ || save() > 0) return;
  checkpointer_.reset();
  files_.reset();
  folder_.clear(journal_);
}

void ResumableResult::adopt_earlier_run() {
  const bool may_drop = !rules_.resume && target_.rules().force;
  try {
    journal_ = folder_.read();
  } catch (const InputError& error) {
    if (!may_drop) throw InputError(text("but {}", error.what()));
  }
  if (!journal_ || journal_->chunks_saved == 0 || !exists(folder_.result_file(*journal_))) return;
  if (!rules_.resume) {
    if (journal_->seconds >= kPreciousSeconds && !may_drop) throw InputError("which --resume goes on with");
    return drop_earlier_run("--resume was not given");
  }
  require_same_run(*journal_);
  resumes_ = true;
  if (!journal_->boot.empty() && journal_->boot != platform::boot_id()) {
    drop_earlier_run("it did not sync, and this machine has not been up since");
  }
}

void ResumableResult::drop_earlier_run(const std::string& why) {
  resumes_ = false;
  note_restart(why);
}

Plan ResumableResult::plan(const Graph& graph, const Limits& limits) {
  if (resumes_ && journal_ && journal_->steps != digest_of(graph_of(graph, journal_->outline)))
    drop_earlier_run("this release takes other steps");
  return resumes_ && journal_ ? restore_plan(graph, journal_->outline, limits) : make_plan(graph, limits);
}

void ResumableResult::prepare_early() {
  if (!journal_ && !is_complete_ && !order_.form.codec) start_afresh({});
}

void ResumableResult::begin(const Plan& plan) {
  const Shape tile = writer_of(plan, plan.graph.outputs[0]).tile_of(plan.graph.outputs[0]);
  if (resumes_) reopen(plan, tile);
  if (!files_) start_afresh(tile);
  REFOCAL_CHECK(journal_.has_value());
  Journal journal = *journal_;
  std::vector<fs::path> stale;
  if (resumes_) {
    stale = take_stock(plan, journal);
  } else {
    journal.steps = digest_of(plan.graph);
    journal.outline = outline_of(plan);
  }
  Index scratch = scratch_to_come(plan, journal);
  for (const fs::path& file : stale) {
    if (file.parent_path() == folder_.scratch_folder(journal)) scratch -= bytes_on_disk(file);
  }
  require_space(journal, scratch);
  for (const fs::path& file : stale) fs::remove(file);
  // Both copies, so that neither vouches for a scratch file that is about to be made anew.
  for (int copy = 0; copy < 2; ++copy) folder_.write(journal, resumes_ && target_.rules().sync);
  journal_ = journal;
  target_.keep_private(folder_.path());

  files_->reserve_space();
  checkpointer_ = std::make_unique<Checkpointer>(folder_, plan, journal, files_->all(),
                                                 Checkpointer::Rules{rules_.checkpoint_seconds, target_.rules().sync});
  has_begun_ = true;
  for (const Intermediate& stored : plan.intermediates) {
    if (is_in_use(stored, journal.checkpoint))
      checkpointer_->open(stored.array, plan.graph.arrays[stored.array].bytes());
  }
}

void ResumableResult::start_afresh(const Shape& tile) {
  Journal journal = new_journal();
  folder_.clear(std::exchange(journal_, journal));
  has_begun_ = true;
  files_ = std::make_unique<ResultFiles>(folder_, journal, order_.address, order_.content, order_.form, tile);
  require_space(journal, 0);
  note_attributes_left_out(files_->create(journal));
  files_->open(journal);
  files_->reserve_space();
  journal_ = journal;
}

void ResumableResult::reopen(const Plan& plan, const Shape& tile) {
  REFOCAL_CHECK(journal_ && journal_->offsets.size() == plan.graph.outputs.size());
  folder_.recall_parts(*journal_);
  files_ = std::make_unique<ResultFiles>(folder_, *journal_, order_.address, order_.content, order_.form, tile);
  try {
    files_->open(*journal_);
  } catch (const std::runtime_error& error) {
    throw InputError(text("the unfinished run cannot go on: {}; --force without --resume starts again", error.what()));
  }
}

std::vector<fs::path> ResumableResult::take_stock(const Plan& plan, Journal& journal) {
  const bool moves = rules_.scratch && *rules_.scratch != journal.scratch;
  const std::size_t reached = journal.checkpoint.pass;
  bool lost = false;
  for (const Intermediate& stored : std::views::reverse(plan.intermediates)) {
    if (!is_in_use(stored, journal.checkpoint)) continue;
    if (!moves && has_size(folder_.scratch_file(journal, stored.array), plan.graph.arrays[stored.array].bytes()))
      continue;
    journal.checkpoint = {stored.first_pass, 0, stored.first_pass > 0 ? journal.checkpoint.diagnostics : Diagnostics{}};
    lost = true;
  }
  if (lost) {
    notices_.push_back(
        text("going back from pass {} to the start of pass {}, whose result is not in the scratch folder", reached + 1,
             journal.checkpoint.pass + 1));
  }
  std::vector<fs::path> stale;
  for (const Intermediate& stored : plan.intermediates) {
    if (moves || !is_in_use(stored, journal.checkpoint)) stale.push_back(folder_.scratch_file(journal, stored.array));
  }
  if (moves || !is_directory(folder_.scratch_folder(journal))) journal.scratch = rules_.scratch.value_or("");
  journal.outline.on_disk = outline_of(plan).on_disk;
  const Shape saved = chunks_saved(plan, journal.checkpoint);
  journal.chunks_saved = std::reduce(saved.begin(), saved.end());
  return stale;
}

Index ResumableResult::scratch_to_come(const Plan& plan, const Journal& journal) const {
  Index scratch = 0;
  const Shape saved = chunks_saved(plan, journal.checkpoint);
  for (std::size_t pass = 0; pass < saved.size(); ++pass) {
    Index needed = 0;
    for (const Intermediate& stored : plan.intermediates) {
      if (stored.on_disk && stored.first_pass <= pass && pass <= stored.last_pass)
        needed += plan.graph.arrays[stored.array].bytes();
    }
    if (saved[pass] < plan.passes[pass].chunks) scratch = std::max(scratch, needed);
  }
  for (const Intermediate& stored : plan.intermediates) {
    if (is_in_use(stored, journal.checkpoint)) scratch -= bytes_on_disk(folder_.scratch_file(journal, stored.array));
  }
  return scratch;
}

void ResumableResult::require_space(const Journal& journal, Index scratch) const {
  const fs::path beside = target().parent_path();
  require_disk_space({{"the result", beside, files_->bytes_to_come()},
                      {"scratch files", journal.scratch.empty() ? beside : journal.scratch, scratch}});
}

std::vector<Reading> ResumableResult::commit(const std::function<void()>& poll) {
  checkpointer_->settle();
  journal_ = checkpointer_->journal();
  has_begun_ = false;  // If it cannot take its name, it stays.
  std::vector<Reading> readings = files_->publish(target_, poll);
  checkpointer_.reset();
  folder_.clear(journal_);
  return readings;
}

void ResumableResult::discard() noexcept {
  checkpointer_.reset();
  has_begun_ = true;
}

Index ResumableResult::save() noexcept { return checkpointer_ ? checkpointer_->salvage().chunks_saved : 0; }

}  // namespace refocal
