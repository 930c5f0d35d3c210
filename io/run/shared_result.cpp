#include "io/run/shared_result.hpp"

#include "engine/core/digest.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/distributed/merge.hpp"
#include "io/output/parts_folder.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// The seconds of work that all shares together have saved. Nothing if none has saved any.
std::optional<double> seconds_saved_by_all(const SharesFolder& folder, const Manifest& manifest) {
  std::optional<double> total;
  for (const RunFolder& own : folder.lock_shares(manifest)) {
    try {
      if (const std::optional<double> seconds = seconds_saved(own.read().value_or(Journal{})))
        total = total.value_or(0) + *seconds;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): that share starts again.
    }
  }
  return total;
}

}  // namespace

SharedResult::SharedResult(ResultRequest request, Communicator& communicator, const std::optional<Share>& shard)
    : RunResult(std::move(request), communicator, shard.value_or(communicator.rank())),
      is_shard_(shard.has_value()),
      shares_(share_format()),
      folder_(target()) {
  const auto own =
      static_cast<Index>(Digest().add(policy_.identity().joined()).add(target().filename().string()).value());
  if (const Shape all = communicator_.gather(own); std::ranges::count(all, own) < std::ssize(all)) {
    throw InputError(
        "the ranks do not all have the same input file, pipeline and output; with --no-mpi each runs by itself");
  }
  if (communicator_.leads()) adopt_earlier_run();
  is_complete_ = communicator_.sum(is_complete_ ? 1 : 0) > 0;
}

SharedResult::~SharedResult() {
  save();
  close_files();
}

const ShareFormat& SharedResult::share_format() const {
  const auto refusal = [&](std::string_view cause) {
    return InputError(text("cannot write {} from {}: {}", address().describe(), is_shard_ ? "shards" : "ranks", cause));
  };
  if (share_.count > kMaxParts) throw refusal(text("each writes a part, and there may be up to {}", kMaxParts));
  const ShareFormat* const format = format_.shares();
  if (format == nullptr) throw refusal("each writes a part, and a file of this format cannot be in parts");
  if (const std::string obstacle = format->obstacle(order_); !obstacle.empty()) throw refusal(obstacle);
  return *format;
}

void SharedResult::adopt_earlier_run() {
  if (!is_shard_) output_lock_ = std::make_unique<RunFolder>(target());
  const std::optional<Manifest> earlier = folder_.read();
  is_complete_ = has_finished_before();
  if (is_complete_) {
    if (earlier && !is_shard_ && !exists(folder_.result_file())) folder_.remove(*earlier);
    return;
  }
  target_.check();
  // A shard never drops the folder, since other shards may be at work in it.
  if (earlier && !is_shard_) {
    folder_.recall_parts(shares_, *earlier);
    const auto seconds = exists(folder_.result_file()) ? seconds_saved_by_all(folder_, *earlier) : std::nullopt;
    if (!seconds || !policy_.goes_on(folder_.path(), seconds)) folder_.remove(*earlier);
  }
  if (output_lock_ && output_lock_->holds_a_run())
    policy_.note(
        text("{} holds an unfinished run of one process, which is left as it is", output_lock_->path().string()));
}

void SharedResult::require_same_shares(const Manifest& earlier) const try {
  policy_.require_same_run(earlier.journal);
  if (earlier.shares != share_.count)
    throw InputError(text("but it is in {}, not {}", counted(earlier.shares, "share"), share_.count));
  const std::optional<fs::path>& scratch = policy_.rules().scratch;
  if (scratch && *scratch != earlier.journal.scratch && !earlier.journal.outline.on_disk.empty())
    throw InputError("but its scratch files are in another folder");
} catch (const InputError& error) {
  if (is_shard_) refuse_unfinished(folder_.path(), error.what(), "delete it to start again");
  refuse_unfinished(folder_.path(), error.what());
}

Plan SharedResult::plan(const Graph& graph, const Limits& limits) {
  if (is_complete_) return make_plan(graph, limits);
  Limits own = limits;
  own.durable_bytes = kUnlimited;  // Other ranks cannot reach this one's memory.
  Limits least = own;
  least.caps.device = std::ranges::min(communicator_.gather(own.caps.device));
  least.caps.host = std::ranges::min(communicator_.gather(own.caps_per_device().host)) * own.devices;
  if (communicator_.leads() && !folder_.read())
    start_group(is_shard_ ? plan_steps(graph, least) : make_plan(graph, least));
  communicator_.meet();

  const std::optional<Manifest> common = folder_.read();
  if (!common)
    throw InputError(text("cannot find {}; all ranks must share the output's folder", folder_.path().string()));
  manifest_ = *common;
  require_same_shares(manifest_);
  const Outline& outline = manifest_.journal.outline;
  require_one_pass(outline.passes.size());
  if (!has_same_steps(manifest_.journal, graph)) {
    throw InputError(text("{} holds an unfinished run of a release that takes other steps; delete it to start again",
                          folder_.path().string()));
  }
  return restore_plan(graph, outline, own);
}

void SharedResult::require_one_pass(std::size_t passes) const {
  if (!is_shard_ || passes == 1) return;
  throw InputError(
      text("this job takes {} passes, and shards cannot wait for each other; use mpirun, or see with "
           "refocal plan whether more memory makes it one",
           passes));
}

ShareBoxes SharedResult::boxes_of_share(const Plan& plan, Index number) const {
  ShareBoxes boxes;
  for (const ArrayId output : std::span(plan.graph.outputs).first(addresses_.size()))
    boxes.push_back(boxes_of(writer_of(plan, output), output, {number, share_.count}));
  return boxes;
}

void SharedResult::start_group(const Plan& plan) {
  require_one_pass(plan.passes.size());
  const fs::path beside = target().parent_path();
  require_disk_space({{"the result", beside, order_.content.bytes()},
                      {"scratch files", policy_.rules().scratch.value_or(beside), plan.scratch_file_bytes}});
  Manifest draft{policy_.new_journal(), share_.count};
  record_plan(plan, draft.journal);
  for (const Reading& reading : order_.content.readings) draft.reading_bytes.push_back(spec_of(reading).bytes());
  const fs::path parts = parts_beside(target(), draft.journal);
  draft.spares_parts = exists(target()) && parts_to_replace(shares_, target_, parts).empty();
  std::vector<ShareBoxes> boxes;
  for (Index number = 0; number < share_.count; ++number) boxes.push_back(boxes_of_share(plan, number));
  const auto lay_out = [&](const fs::path& file, Manifest& manifest) {
    target_.keep_private(file.parent_path());
    manifest.journal.layout =
        accept(shares_.lay_out_joining(file, order_, output_tiles(plan), boxes, parts.filename().string()));
  };
  folder_.create(draft, lay_out, target_.rules().sync);
}

void SharedResult::begin(const Plan& plan) {
  own_ = std::make_unique<RunFolder>(folder_.own_name(share_.number));
  const std::optional<Journal> earlier = adopt_own_journal();
  Journal journal = earlier.value_or(journal_of_share(manifest_, share_.number));
  if (!earlier) {
    fs::remove(folder_.part(shares_, share_.number));
    own_->clear(journal);
    part_path_ = own_->result_file(journal);
  }
  part_ = shares_.part(part_path_, folder_.result_file(), order_.content, boxes_of_share(plan, share_.number),
                       stamp_of(manifest_, share_.number));
  if (!earlier) journal.layout = accept(part_->create());
  part_->open(journal.layout);
  target_.keep_private(folder_.path());
  start_checkpoints(plan, *own_, *part_, journal, earlier.has_value());
  checkpoints_ =
      std::make_unique<ShareCheckpointStore>(*checkpointer_, folder_, manifest_, share_.number, communicator_);
}

std::optional<Journal> SharedResult::adopt_own_journal() {
  std::optional<Journal> journal;
  bool is_lost = false;
  try {
    journal = own_->read();
  } catch (const InputError&) {
    is_lost = true;
  }
  if (journal && !policy_.goes_on(own_->path(), seconds_saved(*journal))) journal.reset();
  if (journal) {
    const fs::path finished = folder_.part(shares_, share_.number);
    part_path_ = exists(finished) ? finished : own_->result_file(*journal);
    is_lost = !has_size(part_path_, journal->layout.file_bytes) ||
              shares_.stamp_in(part_path_) != stamp_of(manifest_, share_.number) || !is_durable(*journal);
  }
  if (const Index lost = communicator_.sum(is_lost ? 1 : 0); lost > 0)
    policy_.note(
        text("starting {} again, whose part or journal is gone, damaged or was not synced", counted(lost, "share")));
  return is_lost ? std::nullopt : journal;
}

std::vector<Reading> SharedResult::commit(const std::function<void()>& /*poll*/) {
  checkpointer_->settle();
  if (target_.rules().sync) part_->sync();
  for (const auto& file : part_->open_files()) file->close();
  platform::rename_path(part_path_, folder_.part(shares_, share_.number));
  if (target_.rules().sync) platform::sync(folder_.parts());
  close_files();
  communicator_.meet();
  if (is_shard_ || !communicator_.leads()) return {};
  Merged merged = merge_shares(shares_, target_);
  std::vector<Reading> readings = order_.content.readings;
  for (std::size_t i = 0; i < readings.size(); ++i) readings[i].values = std::move(merged.readings.at(i));
  return readings;
}

void SharedResult::discard() noexcept {
  checkpoints_.reset();
  checkpointer_.reset();
  std::error_code ignored;
  fs::remove(part_path_, ignored);
  own_->clear(journal_of_share(manifest_, share_.number));
  close_files();
}

void SharedResult::close_files() noexcept {
  checkpoints_.reset();
  checkpointer_.reset();
  part_.reset();
  own_.reset();
}

}  // namespace refocal
