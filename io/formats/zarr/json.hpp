#pragma once

// Zarr's metadata files. Whatever is missing or of the wrong kind throws InputError, and never the parser's own error.

#include <nlohmann/json.hpp>

#include <filesystem>

#include "engine/core/array_spec.hpp"

namespace refocal::zarr {

using Json = nlohmann::json;

/// Null if there is no such file. Python's bare NaN and Infinity become strings.
Json read_json(const std::filesystem::path& file);

/// Null if `object` is no object, or has no such member.
const Json& member(const Json& object, std::string_view key);

/// Empty unless it is a string.
std::string text_in(const Json& value);

/// The start of a value, for a message.
std::string excerpt(const Json& value);

/// Throws InputError, which says that this member of the metadata is missing or wrong.
[[noreturn]] void refuse_member(const Json& object, std::string_view key);

/// A member that lists an integer of at least `least` for each axis.
Shape integers_in(const Json& object, std::string_view key, Index least);

}  // namespace refocal::zarr
