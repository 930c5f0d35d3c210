#include "io/distributed/shares_folder.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/folders.hpp"
#include "engine/platform/paths.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestName = "manifest";
constexpr const char* kJoiningName = "result";
constexpr const char* kPartsName = "parts";

}  // namespace

SharesFolder::SharesFolder(fs::path output) : output_(std::move(output)), path_(folder_beside(output_, "shares")) {}

fs::path SharesFolder::result_file() const { return path_ / kJoiningName; }

fs::path SharesFolder::parts() const { return path_ / kPartsName; }

fs::path SharesFolder::published_parts(const ShareFormat& format, const Manifest& manifest) const {
  const fs::path name = format.parts_of(result_file());
  const fs::path usual = parts_beside(output_, manifest.journal);
  return name.extension() == usual.extension() ? output_.parent_path() / name.filename() : usual;
}

fs::path SharesFolder::part(const ShareFormat& format, Index share) const { return parts() / format.part_name(share); }

fs::path SharesFolder::own_name(Index share) const { return path_ / text("{:03}", share); }

fs::path SharesFolder::scratch_file(const Manifest& manifest, Index share, ArrayId array) const {
  return scratch_file_of(own_name(share), journal_of_share(manifest, share), array);
}

fs::path SharesFolder::passing_name(const Manifest& manifest) const {
  return folder_beside(output_, text("shares-{:012x}", manifest.journal.token));
}

bool SharesFolder::holds_a_run() const {
  std::error_code ignored;
  return exists(path_ / kManifestName, ignored);
}

std::optional<Manifest> SharesFolder::read() const {
  if (!exists(path_)) return std::nullopt;
  try {
    std::optional<Manifest> manifest = decode_manifest(content_of(path_ / kManifestName));
    if (!manifest) throw InputError("its manifest is missing or damaged");
    return manifest;
  } catch (const InputError& error) {
    throw InputError(text("cannot use the folder {}: {}; move or delete it", path_.string(), error.what()));
  }
}

void SharesFolder::create(Manifest manifest, const std::function<void(const fs::path&, Manifest&)>& lay_out,
                          bool sync) const {
  const fs::path unfinished = passing_name(manifest);
  std::error_code failure;
  const auto refuse = [&] {
    throw InputError(text("cannot make the folder {}: {}", path_.string(), failure.message()));
  };
  if (!create_directory(unfinished, failure)) refuse();
  const auto clear = [](const fs::path* left) { platform::remove_tree(*left); };
  const std::unique_ptr<const fs::path, decltype(clear)> unless_renamed(&unfinished, clear);
  create_directory(unfinished / kPartsName);
  lay_out(unfinished / kJoiningName, manifest);
  overwrite(unfinished / kManifestName, encode(manifest), sync);
  if (sync) {
    const fs::path joining = unfinished / kJoiningName;
    is_directory(joining) ? platform::sync_tree(joining) : platform::sync(joining);
    platform::sync(unfinished);
  }
  // A folder with files in it is never replaced, so of several that try, one wins. That needs no locks.
  failure = platform::try_rename(unfinished, path_);
  if (failure && !exists(path_)) refuse();
  if (sync) platform::sync(path_.parent_path());
}

std::deque<RunFolder> SharesFolder::lock_shares(const Manifest& manifest) const {
  std::deque<RunFolder> locked;
  for (Index share = 0; share < manifest.shares; ++share) locked.emplace_back(own_name(share));
  return locked;
}

void SharesFolder::recall_parts(const ShareFormat& format, const Manifest& manifest) const noexcept {
  std::error_code ignored;
  if (exists(result_file(), ignored)) ignored = platform::try_rename(published_parts(format, manifest), parts());
}

void SharesFolder::remove(const Manifest& manifest) const {
  // It is renamed first, so that a kill leaves no half of a run under the folder's name.
  platform::rename_path(path_, passing_name(manifest));
  std::error_code ignored;
  for (Index share = 0; share < manifest.shares; ++share) {
    for (const ArrayId array : manifest.journal.outline.on_disk)
      fs::remove(scratch_file(manifest, share, array), ignored);
  }
  platform::remove_tree(passing_name(manifest));
}

Journal journal_of_share(const Manifest& manifest, Index share) {
  Journal journal = manifest.journal;
  journal.token += share;
  return journal;
}

std::string stamp_of(const Manifest& manifest, Index share) {
  return text("{}/{} {} {:012x}", share, manifest.shares, manifest.journal.identity.joined(), manifest.journal.token);
}

}  // namespace refocal
