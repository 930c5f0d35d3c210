#include "pipeline/options/toml_limits.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/text.hpp"

namespace refocal {
namespace {

constexpr Index kMaxKeys = Index{1} << 17;
constexpr Index kMaxListItems = Index{1} << 21;

/// The length of the comment or the string that `rest` begins with.
std::size_t opaque_length(std::string_view rest) {
  const char opening = rest.front();
  if (opening == '#') return std::min(rest.find('\n'), rest.size());
  const bool multiline = rest.starts_with(std::string(3, opening));
  const std::string_view closing = rest.substr(0, multiline ? 3 : 1);
  std::size_t at = closing.size();
  while (at < rest.size() && !rest.substr(at).starts_with(closing)) at += opening == '"' && rest[at] == '\\' ? 2 : 1;
  // A string of several lines may end in quotes of its own.
  return std::min(multiline ? rest.find_first_not_of(opening, at) : at + 1, rest.size());
}

/// Follows the punctuation outside strings and comments. A decimal point counts as a level, which does no harm.
class TomlCensus {
 public:
  void add(char symbol) {
    const bool is_outermost = opened_at_.empty();
    if (symbol == '=' || (symbol == '[' && is_outermost)) ++keys_;
    if (symbol == ',' || symbol == '[') ++items_;
    if (symbol == '.') ++depth_;
    if (symbol == '[' || symbol == '{') opened_at_.push_back(++depth_);
    if (symbol == '\n' && is_outermost) depth_ = 0;
    if (is_outermost) return;
    if (symbol == ',') depth_ = opened_at_.back();
    if (symbol == ']' || symbol == '}') {
      depth_ = opened_at_.back() - 1;
      opened_at_.pop_back();
    }
  }

  [[nodiscard]] std::optional<std::string> excess() const {
    if (depth_ > kMaxKeyParts) return text("keys, lists and tables nest deeper than the limit of {}", kMaxKeyParts);
    if (keys_ > kMaxKeys) return text("there are more keys than the limit of {}", kMaxKeys);
    if (items_ > kMaxListItems)
      return text("lists have more items than the limit of {}; keep a large array in a file of its own", kMaxListItems);
    return std::nullopt;
  }

 private:
  Index depth_ = 0;
  /// The depth inside each bracket that is open.
  std::vector<Index> opened_at_;
  Index keys_ = 0;
  Index items_ = 0;
};

}  // namespace

std::optional<TomlExcess> find_excess(std::string_view toml) {
  TomlCensus census;
  for (std::size_t at = 0; at < toml.size();) {
    const char symbol = toml[at];
    census.add(symbol);
    if (std::optional<std::string> message = census.excess())
      return TomlExcess{1 + std::ranges::count(toml.substr(0, at), '\n'), std::move(*message)};
    at += symbol == '#' || symbol == '"' || symbol == '\'' ? opaque_length(toml.substr(at)) : 1;
  }
  return std::nullopt;
}

}  // namespace refocal
