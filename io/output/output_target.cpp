#include "io/output/output_target.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/folders.hpp"
#include "engine/platform/paths.hpp"

namespace refocal {

namespace fs = std::filesystem;

namespace {

std::optional<std::pair<Index, std::uint64_t>> identity_of_file(const fs::path& path) {
  if (std::error_code ignored; !exists(path, ignored)) return std::nullopt;
  const platform::FileFacts facts = platform::facts_of(path);
  return std::pair(facts.volume, facts.number);
}

fs::path any_file_in(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file()) return entry;
  }
  return {};
}

}  // namespace

FileSet::FileSet(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    for (const fs::path& path : {file, platform::absolute_path(file).parent_path()}) {
      if (const auto identity = identity_of_file(path)) identities_.insert(*identity);
    }
  }
}

bool FileSet::has(const fs::path& path) const {
  const auto identity = identity_of_file(path);
  return identity && identities_.contains(*identity);
}

bool OutputRules::spares(const fs::path& path) const {
  return FileSet(inputs).has(path) || (batch_inputs && batch_inputs->has(path)) ||
         std::ranges::any_of(frames, [&](const auto& files) { return files->has(path); });
}

OutputTarget::OutputTarget(const fs::path& target, OutputRules rules, Guard guard, TargetKind kind)
    : shown_(target.string()), rules_(std::move(rules)), guard_(std::move(guard)), kind_(kind) {
  std::error_code failure;
  path_ = platform::real_path(target, failure);
  if (failure) throw InputError(text("cannot write {}: {}", shown_, failure.message()));
}

bool OutputTarget::exists_in_kind() const {
  return kind_ == TargetKind::folder ? is_directory(path_) : is_regular_file(path_);
}

bool OutputTarget::holds_an_input() const {
  return kind_ == TargetKind::folder && std::ranges::any_of(rules_.inputs, [&](const fs::path& input) {
           std::error_code ignored;
           const fs::path whole = platform::real_path(input, ignored);
           return std::mismatch(path_.begin(), path_.end(), whole.begin(), whole.end()).first == path_.end();
         });
}

void OutputTarget::check() const {
  const auto refuse = [&](std::string_view cause) { throw InputError(text("cannot write {}: {}", shown_, cause)); };
  const bool is_folder = kind_ == TargetKind::folder;
  if (!path_.has_filename() || (!is_folder && is_directory(path_))) refuse("it is a folder");
  if (const std::string cause = platform::obstacle_to_writing(path_); !cause.empty()) refuse(cause);
  if (!platform::is_taken(path_)) return;
  if (!exists_in_kind())
    refuse(is_folder ? "the result is a folder, and a file has its name" : "it is not a regular file");
  if (rules_.spares(path_) || holds_an_input()) refuse("it is also an input");
  try {
    if (!fs::is_empty(path_)) guard_(path_);
  } catch (const InputError& error) {
    refuse(text("it exists, and even --force will not replace it: {}", error.what()));
  }
  if (!rules_.force) refuse("it exists; --force replaces it");
}

bool OutputTarget::is_private() const { return platform::is_private(path_); }

void OutputTarget::keep_private(const fs::path& folder) const {
  if (!is_private() || platform::is_link(folder)) return;
  const auto close = [](const fs::path& path) {
    if (!platform::is_link(path)) platform::make_private(path);
  };
  std::error_code ignored;
  close(folder);
  for (fs::recursive_directory_iterator entry(folder, ignored); entry != end(entry); entry.increment(ignored))
    close(*entry);
}

void OutputTarget::replace_folder(const fs::path& finished) const {
  if (const fs::path model = any_file_in(path_); !model.empty()) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(finished))
      platform::copy_access(entry.is_directory() ? path_ : model, entry);
  }
  // No rename replaces a folder that has files, so the earlier one moves beside `finished`, and goes with the run's
  // files.
  const fs::path earlier = fs::path(finished) += "-replaced";
  platform::remove_tree(earlier);
  if (platform::try_exchange(finished, path_)) return platform::rename_path(finished, earlier);
  platform::rename_path(path_, earlier);
  try {
    platform::rename_path(finished, path_);
  } catch (const fs::filesystem_error&) {
    platform::rename_path(earlier, path_);
    throw;
  }
}

void OutputTarget::publish(const fs::path& finished) const {
  if (rules_.sync) kind_ == TargetKind::folder ? platform::sync_tree(finished) : platform::sync(finished);
  const auto left_unnamed = [&](const std::string& cause) {
    return LeftUnnamed(text("{}. The finished result is kept as {}", cause, finished.string()));
  };
  try {
    if (!platform::rename_if_absent(finished, path_)) {
      check();  // Again, as it may have appeared or changed during a long run.
      platform::copy_access(path_, finished);
      kind_ == TargetKind::folder ? replace_folder(finished) : platform::rename_path(finished, path_);
    }
  } catch (const InputError& error) {
    throw left_unnamed(error.what());
  } catch (const fs::filesystem_error& error) {
    if (!platform::is_taken(finished)) throw;
    // On Windows, a program that has one of its files open is enough.
    throw left_unnamed(text("cannot write {}: {}", shown_, error.code().message()));
  }
  if (rules_.sync) platform::sync(path_.parent_path());
}

}  // namespace refocal
