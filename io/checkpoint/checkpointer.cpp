#include "io/checkpoint/checkpointer.hpp"

#include <numeric>

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/platform.hpp"

namespace refocal {

Checkpointer::Checkpointer(const RunFolder& folder, Plan plan, Journal journal, const OutputFiles& results, Rules rules)
    : folder_(folder),
      plan_(std::move(plan)),
      journal_(std::move(journal)),
      first_journal_(journal_),
      rules_(rules),
      results_(results),
      latest_(journal_.checkpoint),
      began_(now()),
      last_save_(began_) {}

std::shared_ptr<const platform::File> Checkpointer::open(ArrayId array, Index bytes) {
  if (scratch_.contains(array)) return scratch_[array];
  const std::string description = text("a scratch file in {}", folder_.scratch_folder(first_journal_).string());
  auto file = std::make_shared<const platform::File>(platform::File::sized(
      folder_.scratch_file(first_journal_, array), description, bytes, platform::Access::owner_only));
  scratch_.emplace(array, file);
  return file;
}

void Checkpointer::release(ArrayId array) {
  scratch_.erase(array);
  // A short run is quicker to repeat than to sync.
  if (first_journal_.chunks_saved > 0 || now() - began_ >= rules_.seconds_apart) settle();
  platform::remove_tree(folder_.scratch_file(first_journal_, array));
}

bool Checkpointer::wants_checkpoint() const {
  const bool is_idle = !saving_.valid() || saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  return is_idle && now() - last_save_ >= rules_.seconds_apart;
}

void Checkpointer::note(const Checkpoint& checkpoint) {
  latest_ = checkpoint;
  is_saved_ = false;
  if (wants_checkpoint()) save();
}

void Checkpointer::settle() {
  if (!is_saved_) save();
  wait();
}

const Journal& Checkpointer::salvage() noexcept {
  try {
    settle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
  return journal_;
}

void Checkpointer::save() {
  wait();
  last_save_ = now();
  is_saved_ = true;
  Journal next = journal_;
  const Shape saved = chunks_saved(plan_, latest_);
  next.chunks_saved = std::reduce(saved.begin(), saved.end());
  if (is_broken_ || (next.chunks_saved == 0 && journal_.chunks_saved == 0)) return;
  next.checkpoint = latest_;
  next.seconds = first_journal_.seconds + last_save_ - began_;
  next.boot = rules_.sync ? "" : platform::boot_id();
  saving_ = std::async(std::launch::async, [this, next, files = scratch_]() mutable {
    if (rules_.sync) {
      for (const auto& [array, file] : files) file->sync();
      results_.sync();
      platform::sync(folder_.path());
    }
    folder_.write(next, rules_.sync);
    journal_ = std::move(next);
    files.clear();
  });
}

void Checkpointer::wait() {
  if (!saving_.valid()) return;
  is_broken_ = true;
  saving_.get();
  is_broken_ = false;
}

}  // namespace refocal
