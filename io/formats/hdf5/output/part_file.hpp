#pragma once

#include "io/output/format.hpp"

namespace refocal::hdf5 {

/// One share's file. It holds the share's boxes of each output, and each reading whole, with zeros for other shares'
/// values. The content must outlive it.
std::unique_ptr<OutputFiles> make_part_file(std::filesystem::path path, const ResultContent& content, ShareBoxes boxes,
                                            std::string stamp);

/// Adds what a finished part has of a reading to what the others have.
void add_reading(const std::filesystem::path& part, std::size_t reading, std::span<std::byte> values);

}  // namespace refocal::hdf5
