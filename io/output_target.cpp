#include "io/output_target.hpp"

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"

namespace refocal {

namespace fs = std::filesystem;

OutputTarget::OutputTarget(const fs::path& target, OutputRules rules, Guard guard)
    : shown_(target.string()), rules_(std::move(rules)), guard_(std::move(guard)) {
  std::error_code failure;
  path_ = fs::weakly_canonical(fs::current_path() / target, failure);
  if (failure) throw InputError(text("cannot write {}: {}", shown_, failure.message()));
}

void OutputTarget::check() const {
  const auto refuse = [&](std::string_view cause) { throw InputError(text("cannot write {}: {}", shown_, cause)); };
  if (!path_.has_filename() || is_directory(path_)) refuse("it is a folder");
  if (!exists(symlink_status(path_))) return;
  if (!is_regular_file(path_)) refuse("it is not a regular file");
  for (const fs::path& input : rules_.inputs) {
    if (std::error_code ignored; equivalent(input, path_, ignored)) refuse("it is also an input");
  }
  try {
    if (file_size(path_) > 0) guard_(path_);
  } catch (const InputError& error) {
    refuse(text("it exists, and even --force will not replace it: {}", error.what()));
  }
  if (!rules_.force) refuse("it exists; --force replaces the whole file");
}

void OutputTarget::publish(const fs::path& finished) const {
  if (rules_.sync) platform::sync(finished);
  if (!platform::rename_if_absent(finished, path_)) {
    try {
      check();  // Again, as it may have appeared or changed during a long run.
    } catch (const InputError& error) {
      throw LeftUnnamed(text("{}. The finished result is kept as {}", error.what(), finished.string()));
    }
    fs::rename(finished, path_);
  }
  if (rules_.sync) platform::sync(path_.parent_path());
}

}  // namespace refocal
