#include "engine/backends/cuda/kernel_cache.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

#include "engine/core/digest.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"

namespace refocal::cuda {
namespace {

namespace fs = std::filesystem;

constexpr Index kMaxEntryBytes = 16 * kMiB;
constexpr const char* kExtension = ".kernel";

/// What comes before the code in an entry.
std::string head_of(std::string_view key, std::string_view code) {
  return Digest().add(code).hex() + std::string(key) + '\0';
}

}  // namespace

KernelCache::KernelCache(fs::path folder) : folder_(std::move(folder)) {
  if (platform::root_of(folder_).empty() || !platform::claim_private_folder(folder_)) folder_.clear();
}

fs::path KernelCache::file_of(std::string_view key) const { return folder_ / (Digest().add(key).hex() + kExtension); }

std::optional<std::string> KernelCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  std::error_code failure;
  const std::uintmax_t bytes = fs::file_size(file_of(key), failure);
  const std::size_t head_bytes = head_of(key, {}).size();
  if (failure || bytes <= head_bytes || bytes > kMaxEntryBytes) return std::nullopt;
  std::string entry(bytes, '\0');
  std::ifstream(file_of(key), std::ios::binary).read(entry.data(), std::ssize(entry));
  std::string code = entry.substr(head_bytes);
  return entry.starts_with(head_of(key, code)) ? std::optional(std::move(code)) : std::nullopt;
}

void KernelCache::store(std::string_view key, std::string_view code) const {
  if (folder_.empty()) return;
  // Processes that store at once write the same bytes, and a reader takes half an entry for a damaged one.
  std::error_code ignored;
  fs::remove(file_of(key), ignored);
  std::ofstream(file_of(key), std::ios::binary) << head_of(key, code) << code;
  remove_oldest();
}

void KernelCache::remove_oldest() const {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (fs::directory_iterator at(folder_, ignored); at != fs::directory_iterator(); at.increment(ignored)) {
    if (at->path().extension() == kExtension) entries.emplace_back(at->last_write_time(ignored), at->path());
  }
  std::ranges::sort(entries, std::greater());
  for (; entries.size() > kMaxEntries; entries.pop_back()) fs::remove(entries.back().second, ignored);
}

}  // namespace refocal::cuda
