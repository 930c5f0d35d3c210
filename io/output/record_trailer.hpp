#pragma once

// A record at the end of a file, which other programs pass over. One that writes the file anew or adds to it leaves no
// record there, so the file is then no longer taken for Refocal's.

#include "io/output/record.hpp"

namespace refocal {

/// Puts the record after the file's first `file_bytes`, in place of all that lies there. `shown` is what messages call
/// the file.
void write_trailer(const std::filesystem::path& file, const std::string& shown, Index file_bytes, const Record& record);

/// Returns nothing if the file has none. Throws InputError, with a cause that does not name the file, if the record is
/// damaged or from a later release.
std::optional<Record> read_trailer(const std::filesystem::path& file);

}  // namespace refocal
