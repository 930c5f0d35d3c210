#include "io/common/frame_files.hpp"

#include <algorithm>

#include "engine/core/digest.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"

namespace refocal {

FrameFiles::FrameFiles(FileListing listing) : listing_(std::move(listing)) {
  Digest all;
  stamps_.reserve(listing_.names.size());
  for (const std::string& name : listing_.names) {
    const platform::FileFacts facts = platform::facts_of(listing_.base / name);
    stamps_.push_back({facts.volume, facts.number, Digest().add(facts.written).value()});
    all.add(text("{} {} {} {}\n", name, facts.number, facts.written, facts.touched));
  }
  digest_ = all.hex();
}

bool FrameFiles::has(const std::filesystem::path& other) const {
  std::error_code ignored;
  if (!exists(other, ignored)) return false;
  if (is_directory(other, ignored))
    return std::ranges::any_of(folders(), [&](const auto& folder) { return equivalent(folder, other, ignored); });
  const platform::FileFacts facts = platform::facts_of(other);
  return std::ranges::any_of(
      stamps_, [&](const Stamp& own) { return own.volume == facts.volume && own.number == facts.number; });
}

bool FrameFiles::has_changed(Index frame) const {
  const std::filesystem::path file = path(frame);
  if (std::error_code ignored; !exists(file, ignored)) return listing_.may_vanish_unnoticed;
  const platform::FileFacts facts = platform::facts_of(file);
  return facts.number != stamps_[frame].number || Digest().add(facts.written).value() != stamps_[frame].written;
}

}  // namespace refocal
