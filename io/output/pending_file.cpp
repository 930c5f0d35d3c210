#include "io/output/pending_file.hpp"

#include "engine/platform/file.hpp"

namespace refocal {

PendingFile::PendingFile(const std::filesystem::path& target, OutputRules rules, OutputTarget::Guard guard)
    : target_(target, std::move(rules), std::move(guard)) {
  target_.check();
  temporary_ =
      platform::create_unique_file(target_.path().parent_path(), platform::kTemporaryPrefix,
                                   target_.is_private() ? platform::Access::owner_only : platform::Access::usual);
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (!temporary_.empty()) remove(temporary_, ignored);
}

void PendingFile::commit() {
  try {
    target_.publish(temporary_);
  } catch (const LeftUnnamed&) {
    temporary_.clear();
    throw;
  }
  temporary_.clear();
}

}  // namespace refocal
