#pragma once

// The list of the formats in which results are stored. A new one adds its folder in formats/, and a row here.

#include "io/output/format.hpp"

namespace refocal {

/// The format that an output's name asks for. Throws InputError if that is one in which no result is stored.
const OutputFormat& output_format_for(const std::filesystem::path& file);

/// Whether an output's name asks for one result that is a folder, and so not for a folder of results.
bool names_a_folder_result(const std::filesystem::path& name);

/// As Address::parse, but such a name may end in the slash that a shell adds.
Address parse_output(const std::string& written);

/// Nothing if the file's content is of no such format. Throws InputError if it is, and cannot be opened.
std::optional<ResultRecord> read_record(const std::filesystem::path& file);

}  // namespace refocal
