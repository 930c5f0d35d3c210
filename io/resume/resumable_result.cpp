#include "io/resume/resumable_result.hpp"

#include <numeric>
#include <random>
#include <ranges>

#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/input.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// An unfinished run that took less is dropped unasked.
constexpr double kPreciousSeconds = 60;

bool has_size(const fs::path& file, Index bytes) {
  std::error_code failure;
  return static_cast<Index>(file_size(file, failure)) == bytes && !failure;
}

/// Whether the run has written to it, and will read it.
bool is_in_use(const Intermediate& stored, const Bookmark& at) {
  return stored.on_disk && at.pass <= stored.last_pass && at.pass + (at.chunk > 0 ? 1 : 0) > stored.first_pass;
}

/// Refuses early, unless the file may be the finished result that `resume` asks for.
const fs::path& checked(const OutputTarget& target, bool resume) {
  if (!resume || !is_regular_file(target.path())) target.check();
  return target.path();
}

ResultOrder checked(ResultOrder order) {
  order.address = hdf5::as_result(order.address);
  hdf5::check_form(order.address, order.content.spec, order.form);
  return order;
}

std::string digest_with_output(const std::string& pipeline, const ResultOrder& order) {
  Digest digest;
  digest.add(pipeline).add(order.address.dataset);
  if (order.form.parts > 1) digest.add(text("parts {}", order.form.parts));
  if (order.form.codec) digest.add(order.form.codec == Codec::gzip ? "gzip" : "zstd");
  return digest.hex();
}

bool is_whole_result_of(const std::string& run, const Address& address) try {
  return hdf5::read_recorded(address.file, hdf5::kRunAttribute) == run && open_input(address).source;
} catch (const InputError&) {
  return false;  // It has lost a part.
}

Shape tile_of_result(const Plan& plan) {
  const ArrayId result = plan.graph.outputs[0];
  const auto writes_it = [&](const Pass& pass) { return contains(pass.graph.outputs, result); };
  return std::ranges::find_if(plan.passes, writes_it)->tile_of(result);
}

}  // namespace

ResumableResult::ResumableResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity)
    : order_(checked(std::move(order))),
      target_(order_.address.file, std::move(output), hdf5::refuse_foreign_datasets),
      rules_(std::move(rules)),
      identity_{digest_with_output(identity.pipeline, order_), std::move(identity.input)},
      folder_(checked(target_, rules_.resume)) {
  if (rules_.scratch) rules_.scratch = fs::canonical(*rules_.scratch);
  order_.content.provenance.run = identity_.pipeline + identity_.input;
  try {
    adopt_earlier_run();
  } catch (const InputError& error) {
    throw InputError(text("{} holds an unfinished run, {}; --force without --resume starts again",
                          folder_.path().string(), error.what()));
  }
  is_complete_ = rules_.resume && is_whole_result_of(order_.content.provenance.run, order_.address);
  is_complete_ ? folder_.clear(journal_) : check_target();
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
  if (journal_->identity.input != identity_.input) throw InputError("but its input has changed");
  if (journal_->identity.pipeline != identity_.pipeline)
    throw InputError("but its pipeline, or how the output is to be stored, has changed");
  resumes_ = true;
  if (!journal_->boot.empty() && journal_->boot != platform::boot_id()) {
    drop_earlier_run("it did not sync, and this machine has not been up since");
  }
}

void ResumableResult::drop_earlier_run(const std::string& why) {
  resumes_ = false;
  notices_.push_back(text("starting an unfinished run again, as {}", why));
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
  const Shape tile = tile_of_result(plan);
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

  files_->reserve_space();
  checkpointer_ = std::make_unique<Checkpointer>(folder_, plan, journal, files_->all(),
                                                 Checkpointer::Rules{rules_.checkpoint_seconds, target_.rules().sync});
  has_begun_ = true;
  for (const Intermediate& stored : plan.intermediates) {
    if (is_in_use(stored, journal.bookmark)) checkpointer_->open(stored.array, plan.graph.arrays[stored.array].bytes());
  }
}

void ResumableResult::start_afresh(const Shape& tile) {
  std::random_device random;
  Journal journal{.token = std::uniform_int_distribution<Index>(0, (Index{1} << 48) - 1)(random),
                  .identity = identity_,
                  .scratch = rules_.scratch.value_or("")};
  folder_.clear(std::exchange(journal_, journal));
  has_begun_ = true;
  files_ = std::make_unique<ResultFiles>(folder_, journal, order_.address, order_.content, order_.form, tile);
  require_space(journal, 0);
  if (const std::vector<std::string> left_out = files_->create(journal); !left_out.empty())
    notices_.push_back("these attributes of the input could not be copied: " + join(left_out));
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
  const std::size_t reached = journal.bookmark.pass;
  bool lost = false;
  for (const Intermediate& stored : std::views::reverse(plan.intermediates)) {
    if (!is_in_use(stored, journal.bookmark)) continue;
    if (!moves && has_size(folder_.scratch_file(journal, stored.array), plan.graph.arrays[stored.array].bytes()))
      continue;
    journal.bookmark = {stored.first_pass, 0, stored.first_pass > 0 ? journal.bookmark.findings : Findings{}};
    lost = true;
  }
  if (lost) {
    notices_.push_back(
        text("going back from pass {} to the start of pass {}, whose result is not in the scratch folder", reached + 1,
             journal.bookmark.pass + 1));
  }
  std::vector<fs::path> stale;
  for (const Intermediate& stored : plan.intermediates) {
    if (moves || !is_in_use(stored, journal.bookmark)) stale.push_back(folder_.scratch_file(journal, stored.array));
  }
  if (moves || !is_directory(folder_.scratch_folder(journal))) journal.scratch = rules_.scratch.value_or("");
  journal.outline.on_disk = outline_of(plan).on_disk;
  const Shape saved = chunks_saved(plan, journal.bookmark);
  journal.chunks_saved = std::reduce(saved.begin(), saved.end());
  return stale;
}

Index ResumableResult::scratch_to_come(const Plan& plan, const Journal& journal) const {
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
  for (const Intermediate& stored : plan.intermediates) {
    if (is_in_use(stored, journal.bookmark)) scratch -= bytes_on_disk(folder_.scratch_file(journal, stored.array));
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

Index ResumableResult::save() noexcept {
  if (!checkpointer_) return 0;
  try {
    checkpointer_->settle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands.
  }
  return checkpointer_->journal().chunks_saved;
}

}  // namespace refocal
