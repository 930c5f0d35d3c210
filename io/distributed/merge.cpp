#include "io/distributed/merge.hpp"

#include "engine/core/text.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/distributed/shares_folder.hpp"
#include "io/output/parts_folder.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Throws InputError, with the numbers of all shares that have the fault, as Slurm's --array takes them.
void refuse_shares(const Manifest& manifest, std::string_view fault, const std::function<bool(Index)>& has_fault) {
  std::vector<std::string> numbers;
  for (Index share = 0; share < manifest.shares; ++share) {
    if (has_fault(share)) numbers.push_back(std::to_string(share));
  }
  if (numbers.empty()) return;
  const bool is_one = numbers.size() == 1;
  throw InputError(text("of {}, {} {} {} {}; run {} with --resume", counted(manifest.shares, "shard"),
                        is_one ? "the part of" : "the parts of", join(numbers, ","), is_one ? "is" : "are", fault,
                        is_one ? "that shard" : "those shards"));
}

/// Whether a result was laid out for this folder of parts, whose name ends in the run's token.
bool is_made_for(const ShareFormat& format, const fs::path& result, const fs::path& parts) {
  return fs::path(format.parts_of(result)).extension() == parts.extension();
}

std::vector<std::vector<double>> publish_shares(const ShareFormat& format, const SharesFolder& folder,
                                                const Manifest& manifest, const OutputTarget& target) {
  std::vector<fs::path> part_files;
  for (Index share = 0; share < manifest.shares; ++share) part_files.push_back(folder.part(format, share));
  const fs::path parts = folder.published_parts(format, manifest);
  const bool is_folder = format.target_kind() == TargetKind::folder;
  try {
    if (is_folder ? !is_made_for(format, folder.result_file(), parts)
                  : !has_size(folder.result_file(), manifest.journal.layout.file_bytes))
      throw InputError(
          text("{} is missing or cut short; delete its folder to start again", folder.result_file().string()));
    refuse_shares(manifest, "missing", [&](Index share) { return !exists(part_files[share]); });
    refuse_shares(manifest, "damaged, or from another input, pipeline or run",
                  [&](Index share) { return format.stamp_in(part_files[share]) != stamp_of(manifest, share); });
  } catch (const InputError& error) {
    throw InputError(text("cannot merge {}: {}", target.path().string(), error.what()));
  }
  const std::deque<RunFolder> locked = folder.lock_shares(manifest);
  target.check();
  std::vector<std::vector<double>> readings =
      format.join_readings(folder.result_file(), manifest.journal.layout, part_files, manifest.reading_bytes);
  const fs::path replaced = is_folder || manifest.spares_parts ? fs::path() : parts_to_replace(format, target, parts);
  if (!is_folder) move_parts(folder.parts(), parts, target);
  target.publish(folder.result_file());
  if (!replaced.empty()) remove_parts(format, replaced);
  return readings;
}

}  // namespace

Merged merge_shares(const ShareFormat& format, const OutputTarget& target) {
  const SharesFolder folder(target.path());
  const std::optional<Manifest> manifest = folder.read();
  if (!manifest) throw InputError(text("there is nothing to merge: no shard has made {}", folder.path().string()));
  folder.recall_parts(format, *manifest);
  Merged merged{manifest->shares};
  if (!is_made_for(format, target.path(), folder.published_parts(format, *manifest)))
    merged.readings = publish_shares(format, folder, *manifest, target);
  folder.remove(*manifest);
  return merged;
}

}  // namespace refocal
