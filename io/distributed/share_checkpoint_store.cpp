#include "io/distributed/share_checkpoint_store.hpp"

#include "engine/core/text.hpp"

namespace refocal {

std::shared_ptr<const platform::File> ShareCheckpointStore::open(ArrayId array, Index bytes) {
  return written_.emplace_back(own_.open(array, bytes));
}

void ShareCheckpointStore::end_pass(std::size_t pass) {
  if (latest_.pass <= pass) note({pass + 1, 0, latest_.diagnostics});  // The share had no chunks in this pass.
  if (manifest_.journal.outline.on_disk.empty()) return;
  // The files are synced even with --no-sync, since that is what sends them to a file server.
  for (const auto& file : std::exchange(written_, {})) file->sync();
  // What this pass has read is about to be removed, so no share may have to repeat it.
  own_.settle();
  communicator_.meet();
}

std::shared_ptr<const platform::File> ShareCheckpointStore::open_written(ArrayId array, Index share) try {
  return std::make_shared<const platform::File>(platform::File::to_read(folder_.scratch_file(manifest_, share, array)));
} catch (const InputError& error) {
  throw RunError(text("{}; scratch must be a folder that all ranks share", error.what()));
}

}  // namespace refocal
