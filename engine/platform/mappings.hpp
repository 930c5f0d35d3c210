#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>

namespace refocal::platform {

/// Whether both map the same bytes of a file or of shared memory, so that writing the one changes the other. It takes a
/// few microseconds where `written` is ordinary memory. False if the system does not tell. Windows tells
/// only the file, so there any two mappings of one file count.
bool writes_through_to(std::span<const std::byte> written, std::span<const std::byte> read);

/// The FileFacts::number of each file that writing this memory changes.
std::set<std::uint64_t> files_written_through(std::span<const std::byte> written);

/// The FileFacts::number of each file that this process can change through a mapping.
std::set<std::uint64_t> files_mapped_for_writing();

}  // namespace refocal::platform
