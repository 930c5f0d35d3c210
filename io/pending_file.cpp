#include "io/pending_file.hpp"

#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Follows symbolic links, so that it is the file that is replaced and not a link to it.
fs::path resolve(const fs::path& target) {
  std::error_code failure;
  fs::path resolved = fs::weakly_canonical(fs::current_path() / target, failure);
  if (failure) throw InputError(text("cannot write {}: {}", target.string(), failure.message()));
  return resolved;
}

}  // namespace

PendingFile::PendingFile(const fs::path& target, OutputRules rules, Guard guard)
    : shown_(target.string()), target_(resolve(target)), rules_(std::move(rules)), guard_(std::move(guard)) {
  check_target();
  temporary_ = platform::create_unique_file(target_.parent_path(), "refocal-partial-");
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void PendingFile::check_target() const {
  const auto refuse = [&](std::string_view cause) { throw InputError(text("cannot write {}: {}", shown_, cause)); };
  if (!target_.has_filename() || is_directory(target_)) refuse("it is a folder");
  if (!exists(symlink_status(target_))) return;
  if (!is_regular_file(target_)) refuse("it is not a regular file");
  for (const fs::path& input : rules_.inputs) {
    if (std::error_code ignored; equivalent(input, target_, ignored)) refuse("it is also an input");
  }
  try {
    if (file_size(target_) > 0) guard_(target_);
  } catch (const InputError& error) {
    refuse(text("it exists, and even --force will not replace it: {}", error.what()));
  }
  if (!rules_.force) refuse("it exists; --force replaces the whole file");
}

void PendingFile::commit() {
  if (rules_.sync) platform::sync(temporary_);
  if (!platform::rename_if_absent(temporary_, target_)) {
    try {
      check_target();  // Again, as it may have appeared or changed during a long run.
    } catch (const InputError& error) {
      throw RunError(
          text("{}. The finished result is kept as {}", error.what(), std::exchange(temporary_, {}).string()));
    }
    fs::rename(temporary_, target_);
  }
  temporary_.clear();
  if (rules_.sync) platform::sync(target_.parent_path());
}

}  // namespace refocal
