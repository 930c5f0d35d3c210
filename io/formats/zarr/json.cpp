#include "io/formats/zarr/json.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"

namespace refocal::zarr {
namespace {

/// It leaves room for the consolidated metadata of ten thousand arrays.
constexpr Index kMaxJsonBytes = 16 * kMiB;
/// Values are copied and printed by recursion.
constexpr int kMaxJsonDepth = 64;

/// The length of the string that `rest` starts with, quotes and all.
std::size_t quoted_length(std::string_view rest) {
  std::size_t at = 1;
  while (at < rest.size() && rest[at] != '"') at += rest[at] == '\\' ? 2 : 1;
  return std::min(at + 1, rest.size());
}

/// Quotes the numbers that Python writes and JSON lacks.
std::string to_strict_json(std::string_view rest) {
  std::string strict;
  for (int depth = 0; !rest.empty();) {
    std::size_t length = rest[0] == '"' ? quoted_length(rest) : 1;
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!rest.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    if (rest[0] == ']' || rest[0] == '}') --depth;
    if ((rest[0] == '[' || rest[0] == '{') && ++depth > kMaxJsonDepth)
      throw InputError(text("is nested more than {} deep", kMaxJsonDepth));
    strict.append(quote).append(rest.substr(0, length)).append(quote);
    rest.remove_prefix(length);
  }
  return strict;
}

Json parse_object(const platform::File& file) {
  const Index bytes = file.size();
  if (bytes == 0) throw InputError("is empty");
  if (bytes > kMaxJsonBytes)
    throw InputError(text("has {}, and metadata may have {}", format_bytes(bytes), format_bytes(kMaxJsonBytes)));
  std::string content(bytes, '\0');
  file.read(0, reinterpret_cast<std::byte*>(content.data()), bytes);
  Json parsed = Json::parse(to_strict_json(content), nullptr, false);
  if (!parsed.is_object()) throw InputError("is truncated or damaged: it is no JSON object");
  return parsed;
}

}  // namespace

Json read_json(const std::filesystem::path& file) {
  if (!platform::is_taken(file)) return nullptr;
  const auto opened = platform::File::to_read(file);
  try {
    return parse_object(opened);
  } catch (const InputError& error) {
    throw InputError(text("its {} {}", file.filename().string(), error.what()));
  }
}

const Json& member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string text_in(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::string excerpt(const Json& value) {
  constexpr std::size_t kMaxLetters = 60;
  const std::string all = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return all.size() > kMaxLetters ? all.substr(0, kMaxLetters) + "..." : all;
}

void refuse_member(const Json& object, std::string_view key) {
  if (!object.contains(key)) throw InputError(text("its metadata has no {}", key));
  throw InputError(text("its metadata has a wrong {}: {}", key, excerpt(member(object, key))));
}

Shape integers_in(const Json& object, std::string_view key, Index least) {
  const Json& list = member(object, key);
  if (!list.is_array()) refuse_member(object, key);
  if (std::ssize(list) > kMaxAxes) throw InputError(text("it has {} axes, and may have {}", list.size(), kMaxAxes));
  Shape integers;
  for (const Json& item : list) {
    // One of 2^63 or more wraps round to below any `least`.
    if (!item.is_number_integer() || item.get<Index>() < least) refuse_member(object, key);
    integers.push_back(item.get<Index>());
  }
  return integers;
}

}  // namespace refocal::zarr
