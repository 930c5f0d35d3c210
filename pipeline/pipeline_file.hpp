#pragma once

#include <string>

#include "pipeline/options/value.hpp"

namespace refocal {

/// Parses TOML. Each value's label is `origin`'s and its line; with an empty label, none. Throws InputError.
Value parse_document(std::string_view toml, const Origin& origin);

Value read_document(const std::filesystem::path& file);

/// The text of a pipeline file, for a document that Pipeline has accepted. Numbers read back exactly.
std::string format_document(const Value& document);

/// The text of a pipeline file, remarks and all, with one key of [engine] changed or added. `value` is TOML. Throws
/// InputError.
std::string with_engine_key(std::string toml, const std::string& key, const std::string& value);

/// Sets a key such as "engine.streams" or "stage.1.distance". `typed` is a TOML value, or else text without quotes.
void set_key(Value& document, const std::string& dotted_key, const std::string& typed, const Origin& origin);

/// As set_key, but `words` is text whatever it looks like.
void set_text(Value& document, const std::string& dotted_key, const std::string& words, const Origin& origin);

}  // namespace refocal
