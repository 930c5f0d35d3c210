#include "io/shares/shared_result.hpp"

#include <ranges>

#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/hdf5/writer.hpp"
#include "io/result/parts.hpp"
#include "io/shares/merge.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

std::vector<Region> boxes_of_result(const Plan& plan, const Share& share) {
  return boxes_of(writer_of(plan, plan.graph.outputs[0]), plan.graph.outputs[0], share);
}

/// Whether a share has written to its file of an intermediate.
bool has_written(const Plan& plan, const Intermediate& stored, const Share& share, const Checkpoint& at) {
  const Interval own = chunks_of(plan.passes[stored.first_pass], share);
  return own.size > 0 && (at.pass > stored.first_pass || (at.pass == stored.first_pass && at.chunk > own.begin));
}

/// Of all shares together. Nothing if none has saved any work.
std::optional<double> seconds_saved(const SharesFolder& folder, const Manifest& manifest) {
  std::optional<double> seconds;
  for (const RunFolder& own : folder.lock_shares(manifest)) {
    try {
      if (const std::optional<Journal> journal = own.read(); journal && journal->chunks_saved > 0)
        seconds = seconds.value_or(0) + journal->seconds;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): that share starts again.
    }
  }
  return seconds;
}

}  // namespace

SharedResult::SharedResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity,
                           Communicator& communicator, const std::optional<Share>& shard)
    : RunResult(std::move(order), std::move(output), std::move(rules), std::move(identity)),
      communicator_(communicator),
      is_shard_(shard.has_value()),
      share_(shard.value_or(communicator.rank())),
      folder_(target()) {
  check_form();
  const auto own = static_cast<Index>(std::hash<std::string>{}(identity_.joined() + target().filename().string()));
  if (const Shape all = communicator_.gather(own); std::ranges::count(all, own) < std::ssize(all)) {
    throw InputError(
        "the ranks do not all have the same input file, pipeline and output; with --no-mpi each runs by itself");
  }
  if (communicator_.leads()) adopt_earlier_run();
  is_complete_ = communicator_.sum(is_complete_ ? 1 : 0) > 0;
}

void SharedResult::check_form() const {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(text("cannot write {} from {}: {}", address().describe(), is_shard_ ? "shards" : "ranks", cause));
  };
  if (share_.count > kMaxParts) refuse(text("each writes a part, and there may be up to {}", kMaxParts));
  if (order_.form.parts > 1) refuse("each writes one part, so leave out --parts");
  if (order_.form.codec) refuse("each writes a part, and a compressed result is one file");
  if (hdf5::is_for_matlab(address())) refuse("each writes a part, and a MAT file cannot be in parts");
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
  if (earlier && !is_shard_) adopt_as_rank(*earlier);
  if (output_lock_ && output_lock_->holds_a_run()) {
    notices_.push_back(
        text("{} holds an unfinished run of one process, which is left as it is", output_lock_->path().string()));
  }
}

void SharedResult::adopt_as_rank(const Manifest& earlier) {
  folder_.recall_parts(earlier);
  const std::optional<double> seconds = exists(folder_.result_file()) ? seconds_saved(folder_, earlier) : std::nullopt;
  if (seconds && rules_.resume) return;
  if (seconds >= kPreciousSeconds && !target_.rules().force) {
    throw InputError(
        text("{} holds an unfinished run, which --resume goes on with; --force without --resume starts again",
             folder_.path().string()));
  }
  if (seconds) note_restart("--resume was not given");
  folder_.remove(earlier);
}

void SharedResult::require_same_shares(const Manifest& earlier) const try {
  require_same_run(earlier.journal);
  if (earlier.shares != share_.count)
    throw InputError(text("but it is in {}, not {}", counted(earlier.shares, "share"), share_.count));
  if (rules_.scratch && *rules_.scratch != earlier.journal.scratch && !earlier.journal.outline.on_disk.empty())
    throw InputError("but its scratch files are in another folder");
} catch (const InputError& error) {
  throw InputError(text("{} holds an unfinished run, {}; {}", folder_.path().string(), error.what(),
                        is_shard_ ? "delete it to start again" : "--force without --resume starts again"));
}

Plan SharedResult::plan(const Graph& graph, const Limits& limits) {
  if (is_complete_) return make_plan(graph, limits);
  Limits own = limits;
  own.durable_bytes = kUnlimited;  // Other ranks cannot reach this one's memory.
  Limits least = own;
  least.caps.device = std::ranges::min(communicator_.gather(own.caps.device));
  least.caps.host = std::ranges::min(communicator_.gather(own.caps_per_device().host)) * own.devices;
  if (communicator_.leads() && !folder_.read()) found(is_shard_ ? plan_steps(graph, least) : make_plan(graph, least));
  communicator_.meet();

  const std::optional<Manifest> common = folder_.read();
  if (!common)
    throw InputError(text("cannot find {}; all ranks must share the output's folder", folder_.path().string()));
  manifest_ = *common;
  require_same_shares(manifest_);
  const Outline& outline = manifest_.journal.outline;
  require_one_pass(outline.passes.size());
  if (manifest_.journal.steps != digest_of(graph_of(graph, outline))) {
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

void SharedResult::found(const Plan& plan) {
  require_one_pass(plan.passes.size());
  const ResultContent& content = order_.content;
  const fs::path beside = target().parent_path();
  require_disk_space({{"the result", beside, content.spec.bytes()},
                      {"scratch files", rules_.scratch.value_or(beside), plan.scratch_file_bytes}});
  Manifest draft{new_journal(), share_.count};
  draft.journal.steps = digest_of(plan.graph);
  draft.journal.outline = outline_of(plan);
  for (const Reading& reading : content.readings)
    draft.reading_bytes.push_back(ArraySpec{reading.shape, {Scalar::float64}}.bytes());
  const fs::path parts = parts_beside(target(), draft.journal);
  draft.spares_parts = exists(target()) && parts_to_replace(target_, parts).empty();
  hdf5::InShares storage{.shape = content.spec.shape, .folder = parts.filename().string()};
  for (Index share = 0; share < share_.count; ++share)
    storage.boxes.push_back(boxes_of_result(plan, {share, share_.count}));
  const auto lay_out = [&](const fs::path& file, Manifest& manifest) {
    target_.keep_private(file.parent_path());
    const hdf5::Layout layout = hdf5::lay_out(file, address(), content, storage);
    manifest.journal.offsets = layout.offsets;
    manifest.journal.file_bytes = static_cast<Index>(file_size(file));
    note_attributes_left_out(layout.attributes_left_out);
  };
  folder_.found(draft, lay_out, target_.rules().sync);
}

void SharedResult::begin(const Plan& plan) {
  own_ = std::make_unique<RunFolder>(folder_.own_name(share_.number));
  const std::vector<Region> boxes = boxes_of_result(plan, share_);
  const std::optional<Journal> earlier = adopt_own_journal();
  Journal journal = earlier.value_or(journal_of_share(manifest_, share_.number));
  if (!earlier) {
    fs::remove(folder_.part(share_.number));
    own_->clear(journal);
    part_path_ = own_->result_file(journal);
    PartFile::create(part_path_, order_.content, boxes, stamp_of(manifest_, share_.number), journal);
  }
  require_disk_space({{"the result", own_->path(), journal.file_bytes - bytes_on_disk(part_path_)}});
  go_back_to_lost_scratch(plan, journal.checkpoint);
  journal.chunks_saved = chunks_spared(plan, share_, journal.checkpoint);
  // Both copies, so that neither vouches for a scratch file that is about to be made anew.
  for (int copy = 0; copy < 2; ++copy) own_->write(journal, earlier && target_.rules().sync);
  target_.keep_private(folder_.path());
  part_ = std::make_unique<PartFile>(part_path_, order_.content, boxes, journal);
  checkpointer_ = std::make_unique<Checkpointer>(*own_, plan, journal, Values::Files{part_->file()},
                                                 Checkpointer::Rules{rules_.checkpoint_seconds, target_.rules().sync});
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
  if (journal && !rules_.resume) {
    if (journal->seconds >= kPreciousSeconds && !target_.rules().force)
      throw InputError(
          "this shard has run before, and --resume goes on with it; --force without --resume starts again");
    if (journal->chunks_saved > 0) note_restart("--resume was not given");
    journal.reset();
  }
  if (journal) {
    part_path_ = exists(folder_.part(share_.number)) ? folder_.part(share_.number) : own_->result_file(*journal);
    is_lost = !has_size(part_path_, journal->file_bytes) ||
              !has_stamp(part_path_, stamp_of(manifest_, share_.number)) ||
              (!journal->boot.empty() && journal->boot != platform::boot_id());
  }
  if (const Index lost = communicator_.sum(is_lost ? 1 : 0); lost > 0) {
    notices_.push_back(
        text("starting {} again, whose part or journal is gone, damaged or was not synced", counted(lost, "share")));
  }
  return is_lost ? std::nullopt : journal;
}

void SharedResult::go_back_to_lost_scratch(const Plan& plan, Checkpoint& checkpoint) {
  const auto earliest_pass = [&] {
    return std::ranges::min(communicator_.gather(static_cast<Index>(checkpoint.pass)));
  };
  const Index reached = earliest_pass();
  Index earliest = reached;
  for (Index checked = -1; checked != earliest; checked = std::exchange(earliest, earliest_pass())) {
    for (const Intermediate& stored : std::views::reverse(plan.intermediates)) {
      if (std::cmp_less(stored.last_pass, earliest) || !has_written(plan, stored, share_, checkpoint)) continue;
      if (!has_size(folder_.scratch_file(manifest_, share_.number, stored.array),
                    plan.graph.arrays[stored.array].bytes()))
        checkpoint = {stored.first_pass, 0, stored.first_pass > 0 ? checkpoint.diagnostics : Diagnostics{}};
    }
  }
  if (earliest < reached)
    notices_.push_back(text("going back to pass {}, whose result is not all in the scratch folder", earliest + 1));
}

std::vector<Reading> SharedResult::commit(const std::function<void()>& /*poll*/) {
  checkpointer_->settle();
  if (target_.rules().sync) part_->file()->sync();
  part_->file()->close();
  fs::rename(part_path_, folder_.part(share_.number));
  if (target_.rules().sync) platform::sync(folder_.parts());
  let_go();
  communicator_.meet();
  if (is_shard_ || !communicator_.leads()) return {};
  Merged merged = merge_shares(target_);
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
  let_go();
}

Index SharedResult::save() noexcept { return checkpointer_ ? checkpointer_->salvage().chunks_saved : 0; }

void SharedResult::let_go() noexcept {
  checkpoints_.reset();
  checkpointer_.reset();
  part_.reset();
  own_.reset();
}

}  // namespace refocal
