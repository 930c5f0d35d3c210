#include "io/shares/merge.hpp"

#include "engine/core/text.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/result/parts.hpp"
#include "io/shares/part_file.hpp"
#include "io/shares/shares_folder.hpp"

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

std::vector<std::vector<double>> join_readings(const SharesFolder& folder, const Manifest& manifest) {
  std::vector<std::vector<double>> readings;
  platform::File file(folder.result_file(), folder.result_file().string());
  for (std::size_t i = 0; i < manifest.reading_bytes.size(); ++i) {
    const auto values = as_writable_bytes(std::span(readings.emplace_back(manifest.reading_bytes[i] / sizeof(double))));
    for (Index share = 0; share < manifest.shares; ++share) add_reading(folder.part(share), i, values);
    file.write(manifest.journal.offsets.at(i + 1), values.data(), std::ssize(values));
  }
  file.close();
  return readings;
}

std::vector<std::vector<double>> publish_shares(const SharesFolder& folder, const Manifest& manifest,
                                                const OutputTarget& target) {
  try {
    if (!has_size(folder.result_file(), manifest.journal.file_bytes))
      throw InputError(
          text("{} is missing or cut short; delete its folder to start again", folder.result_file().string()));
    refuse_shares(manifest, "missing", [&](Index share) { return !exists(folder.part(share)); });
    refuse_shares(manifest, "damaged, or from another input, pipeline or run",
                  [&](Index share) { return !has_stamp(folder.part(share), stamp_of(manifest, share)); });
  } catch (const InputError& error) {
    throw InputError(text("cannot merge {}: {}", target.path().string(), error.what()));
  }
  const std::deque<RunFolder> locked = folder.lock_shares(manifest);
  target.check();
  std::vector<std::vector<double>> readings = join_readings(folder, manifest);
  const fs::path parts = folder.published_parts(manifest);
  const fs::path replaced = manifest.spares_parts ? fs::path() : parts_to_replace(target, parts);
  move_parts(folder.parts(), parts, target);
  target.publish(folder.result_file());
  if (!replaced.empty()) remove_parts(replaced);
  return readings;
}

}  // namespace

Merged merge_shares(const OutputTarget& target) {
  const SharesFolder folder(target.path());
  const std::optional<Manifest> manifest = folder.read();
  if (!manifest) throw InputError(text("there is nothing to merge: no shard has made {}", folder.path().string()));
  folder.recall_parts(*manifest);
  Merged merged{manifest->shares};
  const fs::path parts = folder.published_parts(*manifest);
  if (hdf5::read_recorded(target.path(), hdf5::kPartsAttribute) != parts.filename())
    merged.readings = publish_shares(folder, *manifest, target);
  folder.remove(*manifest);
  return merged;
}

}  // namespace refocal
