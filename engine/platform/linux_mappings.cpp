// Reads this process's memory mappings from /proc.

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "engine/platform/file.hpp"
#include "engine/platform/mappings.hpp"

namespace refocal::platform {
namespace {

/// Whether the first and the last page are known to be this process's own. Listing all mappings takes far longer.
bool is_private_memory(std::span<const std::byte> memory) {
  constexpr std::uint64_t kPresent = std::uint64_t{1} << 63U;
  constexpr std::uint64_t kFileOrShared = std::uint64_t{1} << 61U;
  const Stdio table(std::fopen("/proc/self/pagemap", "re"), std::fclose);
  const auto is_private = [&](const volatile std::byte* byte) {
    [[maybe_unused]] const std::byte touched = *byte;  // A page that was never used is not in the table.
    std::uint64_t entry = 0;
    const Index place = reinterpret_cast<Index>(byte) / sysconf(_SC_PAGESIZE) * Index{sizeof entry};
    return pread(fileno(table.get()), &entry, sizeof entry, place) == sizeof entry &&
           (entry & (kPresent | kFileOrShared)) == kPresent;
  };
  return table && is_private(&memory.front()) && is_private(&memory.back());
}

/// A line of /proc/self/maps.
struct Mapping {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool is_shared = false;
  bool is_writable = false;
  /// Where `begin` lies in the file.
  std::uint64_t offset = 0;
  std::string device;
  std::uint64_t inode = 0;
};

bool holds_part(const Mapping& mapping, std::span<const std::byte> memory) {
  const auto start = reinterpret_cast<std::uint64_t>(memory.data());
  return mapping.begin < start + memory.size() && start < mapping.end;
}

/// The mappings of files and of shared memory whose addresses are wanted.
std::vector<Mapping> list_mappings(const std::function<bool(const Mapping&)>& is_wanted) {
  std::vector<Mapping> mappings;
  std::ifstream table("/proc/self/maps");
  for (std::string line; std::getline(table, line);) {
    Mapping mapping;
    const char* const end = line.data() + line.size();
    const char* const dash = std::from_chars(line.data(), end, mapping.begin, 16).ptr;
    const char* const rest = std::from_chars(std::min(dash + 1, end), end, mapping.end, 16).ptr;
    if (!is_wanted(mapping)) continue;
    std::string rights;
    std::istringstream(rest) >> rights >> std::hex >> mapping.offset >> mapping.device >> std::dec >> mapping.inode;
    mapping.is_shared = rights.ends_with('s');
    mapping.is_writable = rights.find('w') != std::string::npos;
    // A driver's mappings all name its device, and their offsets mean nothing.
    const bool is_of_driver = line.find(" /dev/nvidia") != std::string::npos;
    if (mapping.inode != 0 && !is_of_driver) mappings.push_back(std::move(mapping));
  }
  return mappings;
}

/// The parts of the mappings that hold this memory.
std::vector<Mapping> clipped_to(std::span<const std::byte> memory, std::vector<Mapping> mappings) {
  const auto first = reinterpret_cast<std::uint64_t>(memory.data());
  for (Mapping& mapping : mappings) {
    mapping.offset += std::max(first, mapping.begin) - mapping.begin;
    mapping.begin = std::max(first, mapping.begin);
    mapping.end = std::min(first + memory.size(), mapping.end);
  }
  std::erase_if(mappings, [](const Mapping& mapping) { return mapping.begin >= mapping.end; });
  return mappings;
}

bool share_bytes(const Mapping& a, const Mapping& b) {
  return a.device == b.device && a.inode == b.inode && a.offset < b.offset + (b.end - b.begin) &&
         b.offset < a.offset + (a.end - a.begin);
}

}  // namespace

bool writes_through_to(std::span<const std::byte> written, std::span<const std::byte> read) {
  if (written.empty() || read.empty() || is_private_memory(written)) return false;
  const std::vector<Mapping> all =
      list_mappings([&](const Mapping& mapping) { return holds_part(mapping, written) || holds_part(mapping, read); });
  // A private mapping still shows what is written to its file, so only the target need be shared.
  const std::vector<Mapping> sources = clipped_to(read, all);
  return std::ranges::any_of(clipped_to(written, all), [&](const Mapping& target) {
    return target.is_shared &&
           std::ranges::any_of(sources, [&](const Mapping& source) { return share_bytes(target, source); });
  });
}

std::set<std::uint64_t> files_written_through(std::span<const std::byte> written) {
  std::set<std::uint64_t> numbers;
  if (written.empty() || is_private_memory(written)) return numbers;
  for (const Mapping& mapping : list_mappings([&](const Mapping& each) { return holds_part(each, written); })) {
    if (mapping.is_shared) numbers.insert(mapping.inode);
  }
  return numbers;
}

std::set<std::uint64_t> files_mapped_for_writing() {
  std::set<std::uint64_t> numbers;
  for (const Mapping& mapping : list_mappings([](const Mapping&) { return true; })) {
    if (mapping.is_shared && mapping.is_writable) numbers.insert(mapping.inode);
  }
  return numbers;
}

}  // namespace refocal::platform
