#include "api/file_stamps.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/mappings.hpp"

namespace refocal::api {
namespace {

std::string stamp_of(const std::filesystem::path& file) try {
  const platform::FileFacts facts = platform::facts_of(file);
  return text("{} {} {} {}", facts.volume, facts.number, facts.written, facts.touched);
} catch (const InputError&) {
  return {};
}

/// Stamps advance with the kernel's tick, and on some file systems only every two seconds.
bool was_written_since(const std::filesystem::path& file, std::filesystem::file_time_type start) {
  using namespace std::chrono_literals;
  const std::filesystem::file_time_type written = last_write_time(file);
  const auto resolution = written.time_since_epoch() % 1s == 0s ? 2000ms : 20ms;
  return written > start - resolution && written < std::filesystem::file_time_type::clock::now() + resolution;
}

}  // namespace

void FileStamps::add(const std::vector<std::filesystem::path>& files) {
  const std::set<std::uint64_t> mapped = platform::files_mapped_for_writing();
  for (const std::filesystem::path& file : files) {
    const auto [entry, is_new] = stamps_.emplace(file, stamp_of(file));
    if (!is_new || entry->second.empty()) continue;
    is_in_doubt_ |= was_written_since(file, start_) || mapped.contains(platform::facts_of(file).number);
  }
}

bool FileStamps::are_current() const {
  return !is_in_doubt_ &&
         std::ranges::all_of(stamps_, [](const auto& kept) { return stamp_of(kept.first) == kept.second; });
}

}  // namespace refocal::api
