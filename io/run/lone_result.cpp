#include "io/run/lone_result.hpp"

#include "engine/core/text.hpp"
#include "io/distributed/shares_folder.hpp"

namespace refocal {

LoneResult::LoneResult(ResultRequest request, Communicator& communicator)
    : RunResult(std::move(request), communicator, {}), folder_(target()) {
  target_.keep_private(folder_.path());
  adopt_earlier_run();
  is_complete_ = has_finished_before();
  is_complete_ ? folder_.clear(journal_) : check_target();
  if (const SharesFolder shares(target()); shares.holds_a_run())
    policy_.note(text("{} holds an unfinished run of ranks or shards, which is left as it is", shares.path().string()));
}

LoneResult::~LoneResult() {
  const bool is_worthless = has_begun_ && save() == 0;
  checkpointer_.reset();
  files_.reset();
  if (is_worthless) folder_.clear(journal_);
}

void LoneResult::check_target() const try {
  target_.check();
  for (const OutputTarget& further : format_.further_targets(order_, target_.rules(), policy_.rules().resume))
    further.check();
} catch (const InputError& error) {
  if (!resumes_ || target_.rules().force) throw;
  throw InputError(text("{}. Give it beside --resume, so as to keep the unfinished run", error.what()));
}

void LoneResult::adopt_earlier_run() {
  try {
    journal_ = folder_.read();
  } catch (const InputError& error) {
    if (!policy_.may_drop_anything()) refuse_unfinished(folder_.path(), text("but {}", error.what()));
  }
  if (!journal_ || !seconds_saved(*journal_) || !exists(folder_.result_file(*journal_))) return;
  if (!policy_.goes_on(folder_.path(), seconds_saved(*journal_))) return;
  try {
    policy_.require_same_run(*journal_);
  } catch (const InputError& error) {
    refuse_unfinished(folder_.path(), error.what());
  }
  resumes_ = true;
  if (!is_durable(*journal_)) drop_earlier_run("it did not sync, and this machine has not been up since");
}

void LoneResult::drop_earlier_run(std::string_view why) {
  resumes_ = false;
  policy_.note_restart(why);
}

Plan LoneResult::plan(const Graph& graph, const Limits& limits) {
  if (resumes_ && journal_ && !has_same_steps(*journal_, graph)) drop_earlier_run("this release takes other steps");
  return resumes_ && journal_ ? restore_plan(graph, journal_->outline, limits) : make_plan(graph, limits);
}

void LoneResult::prepare_early() {
  if (!journal_ && !is_complete_ && !format_.needs_tiles(order_.form)) start_afresh({});
}

void LoneResult::begin(const Plan& plan) {
  const std::vector<Shape> tiles = output_tiles(plan);
  if (resumes_ && journal_) reopen(*journal_, tiles);
  if (!files_) start_afresh(tiles);
  REFOCAL_CHECK(journal_.has_value());
  if (!resumes_) record_plan(plan, *journal_);
  start_checkpoints(plan, folder_, *files_, *journal_, resumes_);
  has_begun_ = true;
}

void LoneResult::name_files(const Journal& journal, const std::vector<Shape>& tiles) {
  files_ = format_.files(
      order_, {folder_.result_file(journal), folder_.values_path(journal), folder_.published_parts(journal)}, tiles);
}

void LoneResult::start_afresh(const std::vector<Shape>& tiles) {
  Journal journal = policy_.new_journal();
  folder_.clear(std::exchange(journal_, journal));
  has_begun_ = true;
  name_files(journal, tiles);
  require_space(*files_, journal, 0);
  journal.layout = accept(files_->create());
  files_->open(journal.layout);
  files_->reserve_space();
  journal_ = journal;
}

void LoneResult::reopen(const Journal& journal, const std::vector<Shape>& tiles) {
  folder_.recall_parts(journal);
  name_files(journal, tiles);
  try {
    files_->open(journal.layout);
  } catch (const std::runtime_error& error) {
    throw InputError(text("the unfinished run cannot go on: {}; --force without --resume starts again", error.what()));
  }
}

std::vector<Reading> LoneResult::commit(const std::function<void()>& poll) {
  checkpointer_->settle();
  journal_ = checkpointer_->journal();
  has_begun_ = false;  // A finished result that cannot take its name is kept.
  std::vector<Reading> readings = files_->publish(target_, poll);
  checkpointer_.reset();
  folder_.clear(journal_);
  return readings;
}

void LoneResult::discard() noexcept {
  checkpointer_.reset();
  has_begun_ = true;
}

}  // namespace refocal
