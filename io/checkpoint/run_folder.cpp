#include "io/checkpoint/run_folder.hpp"

#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "io/checkpoint/format_1.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnfinished = "unfinished";
constexpr const char* kLockName = "lock";
constexpr const char* kOwnPrefix = "refocal-";
/// Leaves room for the suffix in a name of 255 bytes.
constexpr std::size_t kMaxStemBytes = 200;
/// A copy keeps its size as its numbers grow.
constexpr Index kSpareBytes = 1024;
constexpr Index kBlockBytes = 4096;

}  // namespace

fs::path folder_beside(fs::path output, std::string_view kind) {
  const std::string name = output.filename().string();
  // The digest stays that of format 1, or the folders that 0.1.0 left would not be found.
  return output.replace_filename(
      text("{}.{}", name.size() > kMaxStemBytes ? Format1Digest().add(name).hex() : name, kind));
}

fs::path parts_beside(const fs::path& output, const Journal& journal) {
  return folder_beside(output, text("parts-{:012x}", journal.token));
}

fs::path scratch_file_of(const fs::path& output, const Journal& journal, ArrayId array) {
  return (journal.scratch.empty() ? folder_beside(output, kUnfinished) : journal.scratch) /
         text("{}scratch-{:012x}-{}", kOwnPrefix, journal.token, array);
}

std::string content_of(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>{stream}, {}};
}

void overwrite(const fs::path& path, std::string_view content, bool sync) {
  auto file = platform::File::sized(path, path.string(), std::ssize(content));
  file.write(0, reinterpret_cast<const std::byte*>(content.data()), std::ssize(content));
  if (sync) file.sync();
  file.close();
}

RunFolder::RunFolder(const fs::path& output)
    : output_(output), path_(folder_beside(output, kUnfinished)), lock_(platform::Lock::try_take(path_ / kLockName)) {
  if (!lock_) throw InputError(text("cannot write {}: another run is writing it", output.string()));
}

RunFolder::~RunFolder() {
  if (holds_a_run()) return;
  std::error_code ignored;
  fs::remove(path_ / kLockName, ignored);
  lock_.reset();  // NFS keeps an open file's name.
  if (!platform::is_link(path_)) fs::remove(path_, ignored);
}

fs::path RunFolder::result_file(const Journal& journal) const {
  return path_ / text("{}result-{:012x}", kOwnPrefix, journal.token);
}

fs::path RunFolder::values_path(const Journal& journal) const {
  return path_ / text("{}values-{:012x}", kOwnPrefix, journal.token);
}

fs::path RunFolder::published_parts(const Journal& journal) const { return parts_beside(output_, journal); }

fs::path RunFolder::scratch_folder(const Journal& journal) const {
  return journal.scratch.empty() ? path_ : journal.scratch;
}

fs::path RunFolder::scratch_file(const Journal& journal, ArrayId array) const {
  return scratch_file_of(output_, journal, array);
}

fs::path RunFolder::copy(Index revision) const { return path_ / text("{}journal-{}", kOwnPrefix, revision % 2); }

bool RunFolder::holds_a_run() const {
  std::error_code ignored;
  return exists(copy(0), ignored) || exists(copy(1), ignored);
}

std::optional<Journal> RunFolder::read() const {
  std::optional<Journal> newest;
  int written = 0;
  for (const Index revision : {0, 1}) {
    const std::string content = content_of(copy(revision));
    // A power cut may leave a copy empty, or full of zeros.
    if (!content.empty() && content[0] != '\0') ++written;
    const std::optional<Journal> found = decode_journal(content);
    if (found && (!newest || found->revision > newest->revision)) newest = found;
  }
  if (!newest && written == 2) throw InputError("its journal is damaged");
  return newest;
}

void RunFolder::write(Journal& journal, bool sync) const {
  ++journal.revision;
  std::string content = encode(journal);
  content.resize(round_up(std::ssize(content) + kSpareBytes, kBlockBytes));
  overwrite(copy(journal.revision), content, sync);
}

void RunFolder::recall_parts(const Journal& journal) const noexcept {
  std::error_code ignored;
  if (exists(result_file(journal), ignored))
    ignored = platform::try_rename(published_parts(journal), values_path(journal));
}

void RunFolder::clear(const std::optional<Journal>& journal) const noexcept {
  std::error_code ignored;
  if (journal) {
    recall_parts(*journal);
    for (const ArrayId array : journal->outline.on_disk) fs::remove(scratch_file(*journal, array), ignored);
  }
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(path_, ignored); entry != fs::directory_iterator(); entry.increment(ignored)) {
    if (entry->path().filename().string().starts_with(kOwnPrefix)) files.push_back(*entry);
  }
  for (const fs::path& file : files) platform::remove_tree(file);
}

}  // namespace refocal
