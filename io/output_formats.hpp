#pragma once

// The list of the formats in which results are stored. A new one adds its folder in formats/, and a row here.

#include "io/output/format.hpp"

namespace refocal {

/// The format that an output's name asks for. Throws InputError if that is one in which no result is stored.
const OutputFormat& output_format_for(const std::filesystem::path& file);

/// Nothing if the file's content is of no such format. Throws InputError if it is, and cannot be opened.
std::optional<ResultRecord> read_record(const std::filesystem::path& file);

}  // namespace refocal
