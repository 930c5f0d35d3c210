#include "io/resume/resumable_result.hpp"

#include <numeric>
#include <random>
#include <ranges>

#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/hdf5/result_layout.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// An unfinished run that took less is dropped unasked.
constexpr double kPreciousSeconds = 60;

bool has_size(const fs::path& file, Index bytes) {
  std::error_code failure;
  return static_cast<Index>(file_size(file, failure)) == bytes && !failure;
}

Index bytes_on_disk(const fs::path& file) { return exists(file) ? platform::facts_of(file).bytes_on_disk : 0; }

/// Whether the run has written to it, and will read it.
bool is_in_use(const Intermediate& stored, const Bookmark& at) {
  return stored.on_disk && at.pass <= stored.last_pass && at.pass + (at.chunk > 0 ? 1 : 0) > stored.first_pass;
}

/// Refuses early, unless the file may be the finished result that `resume` asks for.
const fs::path& checked(const OutputTarget& target, bool resume) {
  if (!resume || !is_regular_file(target.path())) target.check();
  return target.path();
}

}  // namespace

ResumableResult::ResumableResult(const Address& address, OutputRules output, ResumeRules rules, RunIdentity identity)
    : address_(hdf5::as_result(address)),
      target_(address.file, std::move(output), hdf5::refuse_foreign_datasets),
      rules_(std::move(rules)),
      identity_{Digest().add(identity.pipeline).add(address_.dataset).hex(), std::move(identity.input)},
      folder_(checked(target_, rules_.resume)) {
  if (rules_.scratch) rules_.scratch = fs::canonical(*rules_.scratch);
  try {
    adopt_earlier_run();
  } catch (const InputError& error) {
    throw InputError(text("{} holds an unfinished run, {}; --force without --resume starts again",
                          folder_.path().string(), error.what()));
  }
  is_complete_ = rules_.resume && !resumes_ && is_regular_file(target()) &&
                 hdf5::read_run(target()) == identity_.pipeline + identity_.input;
  is_complete_ ? folder_.clear(journal_) : target_.check();
}

ResumableResult::~ResumableResult() {
  if (has_begun_ && save() == 0) folder_.clear(journal_);
}

void ResumableResult::adopt_earlier_run() {
  const bool may_drop = !rules_.resume && target_.rules().force;
  try {
    journal_ = folder_.read();
  } catch (const InputError& error) {
    if (!may_drop) throw InputError(text("but {}", error.what()));
  }
  if (!journal_ || journal_->chunks_saved == 0 || may_drop || !exists(folder_.result_file(*journal_))) return;
  if (!rules_.resume) {
    if (journal_->seconds >= kPreciousSeconds) throw InputError("which --resume goes on with");
    return drop_earlier_run("--resume was not given");
  }
  if (journal_->identity.input != identity_.input) throw InputError("but its input has changed");
  if (journal_->identity.pipeline != identity_.pipeline)
    throw InputError("but its pipeline or the output's dataset has changed");
  resumes_ = true;
  if (!journal_->boot.empty() && journal_->boot != platform::boot_id()) {
    drop_earlier_run("it did not sync, and this machine has not been up since");
  } else if (!has_size(folder_.result_file(*journal_), journal_->file_bytes)) {
    drop_earlier_run("its partial result has been cut short");
  }
}

void ResumableResult::drop_earlier_run(const std::string& why) {
  resumes_ = false;
  notices_.push_back(text("starting an unfinished run again, as {}", why));
}

Plan ResumableResult::plan(const Graph& graph, const Limits& limits) {
  if (resumes_ && journal_ && journal_->steps != digest_of(journal_->outline.is_unfolded ? graph.unfolded() : graph))
    drop_earlier_run("this release takes other steps");
  return resumes_ && journal_ ? restore_plan(graph, journal_->outline, limits) : make_plan(graph, limits);
}

void ResumableResult::begin(const Plan& plan, const std::vector<Axis>& axes, std::vector<Reading> readings) {
  readings_ = std::move(readings);
  if (!resumes_) start_afresh(plan, axes);
  REFOCAL_CHECK(journal_ && journal_->offsets.size() == plan.graph.outputs.size());
  Journal& journal = *journal_;
  if (resumes_) take_stock(plan, journal);
  // Both copies, so that neither vouches for a scratch file that is about to be made anew.
  for (int copy = 0; copy < 2; ++copy) folder_.write(journal, resumes_ && target_.rules().sync);
  if (resumes_) require_space(plan, journal);

  file_ = std::make_shared<platform::File>(folder_.result_file(journal), address_.file.string());
  for (std::size_t i = 0; i < journal.offsets.size(); ++i)
    sinks_.emplace_back(plan.graph.arrays[plan.graph.outputs[i]], file_, journal.offsets[i]);
  checkpointer_ = std::make_unique<Checkpointer>(folder_, plan, journal, file_,
                                                 Checkpointer::Rules{rules_.checkpoint_seconds, target_.rules().sync});
  has_begun_ = true;
  for (const Intermediate& stored : plan.intermediates) {
    if (is_in_use(stored, journal.bookmark)) checkpointer_->open(stored.array, plan.graph.arrays[stored.array].bytes());
  }
}

void ResumableResult::start_afresh(const Plan& plan, const std::vector<Axis>& axes) {
  folder_.clear(journal_);
  has_begun_ = true;
  std::random_device random;
  Journal& journal =
      journal_.emplace(Journal{.token = std::uniform_int_distribution<Index>(0, (Index{1} << 48) - 1)(random),
                               .identity = identity_,
                               .steps = digest_of(plan.graph),
                               .scratch = rules_.scratch.value_or(""),
                               .outline = outline_of(plan)});
  require_space(plan, journal);
  // HDF5 is done with the file before the run starts, so that no kill can leave its structure torn.
  const fs::path file = folder_.result_file(journal);
  const Index offset =
      hdf5::lay_out(file, address_, plan.graph.arrays[plan.graph.outputs[0]], identity_.pipeline + identity_.input);
  journal.offsets = hdf5::add_companions(file, address_, axes, readings_);
  journal.offsets.insert(journal.offsets.begin(), offset);
  journal.file_bytes = static_cast<Index>(file_size(file));
}

void ResumableResult::take_stock(const Plan& plan, Journal& journal) {
  const bool moves = rules_.scratch && *rules_.scratch != journal.scratch;
  const auto remove_unused = [&] {
    for (const Intermediate& stored : plan.intermediates) {
      if (moves || !is_in_use(stored, journal.bookmark)) fs::remove(folder_.scratch_file(journal, stored.array));
    }
  };
  remove_unused();
  bool lost = false;
  for (const Intermediate& stored : std::views::reverse(plan.intermediates)) {
    const Index bytes = plan.graph.arrays[stored.array].bytes();
    if (!is_in_use(stored, journal.bookmark) || has_size(folder_.scratch_file(journal, stored.array), bytes)) continue;
    journal.bookmark = {stored.first_pass, 0, stored.first_pass > 0 ? journal.bookmark.findings : Findings{}};
    lost = true;
  }
  if (lost)
    notices_.push_back(text("going back to pass {}, whose scratch file is not there", journal.bookmark.pass + 1));
  remove_unused();
  if (moves || !is_directory(folder_.scratch_folder(journal))) journal.scratch = rules_.scratch.value_or("");
  journal.outline.on_disk = outline_of(plan).on_disk;
  const Shape saved = chunks_saved(plan, journal.bookmark);
  journal.chunks_saved = std::reduce(saved.begin(), saved.end());
}

void ResumableResult::require_space(const Plan& plan, const Journal& journal) const {
  Index scratch = 0;
  const Shape saved = chunks_saved(plan, journal.bookmark);
  for (std::size_t pass = 0; pass < saved.size(); ++pass) {
    Index needed = 0;
    for (const Intermediate& stored : plan.intermediates) {
      if (stored.on_disk && stored.first_pass <= pass && pass <= stored.last_pass)
        needed += plan.graph.arrays[stored.array].bytes();
    }
    if (saved[pass] < plan.passes[pass].chunks) scratch = std::max(scratch, needed);
  }
  for (const ArrayId array : journal.outline.on_disk) scratch -= bytes_on_disk(folder_.scratch_file(journal, array));
  const Index result = plan.graph.arrays[plan.graph.outputs[0]].bytes() - bytes_on_disk(folder_.result_file(journal));
  const fs::path beside = target().parent_path();
  require_disk_space(
      {{"the result", beside, result}, {"scratch files", journal.scratch.empty() ? beside : journal.scratch, scratch}});
}

std::vector<Sink*> ResumableResult::sinks() {
  std::vector<Sink*> all;
  for (FileSink& sink : sinks_) all.push_back(&sink);
  return all;
}

std::vector<Reading> ResumableResult::commit() {
  checkpointer_->settle();
  const Journal& journal = journal_.emplace(checkpointer_->journal());
  checkpointer_.reset();
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    const std::span<std::byte> values = as_writable_bytes(std::span(readings_[i].values));
    file_->read(journal.offsets[i + 1], values.data(), std::ssize(values));
  }
  file_->close();
  has_begun_ = false;  // If it cannot take its name, it stays.
  target_.publish(folder_.result_file(journal));
  folder_.clear(journal_);
  return readings_;
}

Index ResumableResult::save() noexcept {
  if (!checkpointer_) return 0;
  try {
    checkpointer_->settle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands.
  }
  return checkpointer_->journal().chunks_saved;
}

}  // namespace refocal
