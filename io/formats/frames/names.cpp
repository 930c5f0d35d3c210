#include "io/formats/frames/names.hpp"

#include <algorithm>
#include <map>

#include "engine/core/text.hpp"
#include "io/common/address.hpp"

namespace refocal {
namespace {

bool is_decimal(char letter) { return letter >= '0' && letter <= '9'; }

int without_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : static_cast<unsigned char>(letter);
}

/// Removes the digits that `name` begins with, and returns them without leading zeros.
std::string_view take_digits(std::string_view& name) {
  std::string_view digits = name.substr(0, std::ranges::find_if_not(name, is_decimal) - name.begin());
  name.remove_prefix(digits.size());
  while (digits.size() > 1 && digits.front() == '0') digits.remove_prefix(1);
  return digits;
}

std::map<std::string, std::vector<std::string_view>> sort_into_forms(const std::vector<std::string>& names) {
  std::map<std::string, std::vector<std::string_view>> forms;
  for (const std::string& name : names) forms[name_form(name)].emplace_back(name);
  return forms;
}

/// Numbers that seldom rise by their least step, as times of day do, have no gaps.
std::optional<std::string> find_number_gap(const std::vector<std::string_view>& names) {
  std::vector<Index> rises;
  for (std::size_t i = 1; i < names.size(); ++i) rises.push_back(rise_between(names[i - 1], names[i]));
  Index step = 0;
  for (const Index rise : rises) step = rise > 0 && (step == 0 || rise < step) ? rise : step;
  const auto is_gap = [&](Index rise) { return rise > step; };
  const Index gaps = std::ranges::count_if(rises, is_gap);
  // A counter may have lost most of its frames, and still rises by little.
  constexpr Index kMaxStepsInACounter = 10;
  const bool is_counter = step == 1 && std::ranges::max(rises) <= kMaxStepsInACounter;
  if (gaps == 0 || (gaps > std::ranges::count(rises, step) && !is_counter)) return std::nullopt;
  const std::size_t first = std::ranges::find_if(rises, is_gap) - rises.begin();
  return text("the numbers have a gap between {} and {}{}", names[first], names[first + 1],
              gaps > 1 ? text(", and {} more", gaps - 1) : "");
}

/// The set that the pattern begins with, brackets and all. It is empty if there is none.
std::string_view leading_set(std::string_view pattern) {
  const std::size_t end = pattern.starts_with('[') ? pattern.find(']', 2) : std::string_view::npos;
  return pattern.substr(0, end == std::string_view::npos ? 0 : end + 1);
}

bool is_in_set(std::string_view set, char letter) {
  const bool is_negated = set[1] == '!';
  for (set = set.substr(0, set.size() - 1).substr(is_negated ? 2 : 1); !set.empty();) {
    const std::size_t last = set.size() > 2 && set[1] == '-' ? 2 : 0;
    if (letter >= set[0] && letter <= set[last]) return !is_negated;
    set.remove_prefix(last + 1);
  }
  return is_negated;
}

}  // namespace

std::string name_form(std::string_view name) {
  std::string form;
  while (!name.empty()) {
    if (take_digits(name).empty()) {
      form += static_cast<char>(without_case(name.front()));
      name.remove_prefix(1);
    } else {
      form += '#';
    }
  }
  return form;
}

Index rise_between(std::string_view first, std::string_view second) {
  while (!first.empty() && !second.empty()) {
    const std::string_view from = take_digits(first);
    const std::string_view to = take_digits(second);
    if (from != to) return parse_integer(to).value_or(0) - parse_integer(from).value_or(0);
    if (!from.empty()) continue;
    first.remove_prefix(1);
    second.remove_prefix(1);
  }
  return 0;
}

bool is_pattern(std::string_view name) {
  return has_wildcard(name) || !leading_set(name.substr(std::min(name.find('['), name.size()))).empty();
}

bool matches_pattern(std::string_view pattern, std::string_view name) {
  // After a mismatch, only the last * has to take more.
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  const auto drop_character = [](std::string_view& utf8) {
    do utf8.remove_prefix(1);
    while (!utf8.empty() && (static_cast<unsigned char>(utf8.front()) & 0xC0U) == 0x80U);
  };
  while (!name.empty()) {
    const std::string_view set = leading_set(pattern);
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      retry.emplace(pattern, name);
    } else if (pattern.starts_with('?')) {
      pattern.remove_prefix(1);
      drop_character(name);
    } else if (!set.empty() && name.starts_with(set)) {
      pattern.remove_prefix(set.size());
      name.remove_prefix(set.size());
    } else if (!set.empty() && is_in_set(set, name.front())) {
      pattern.remove_prefix(set.size());
      drop_character(name);
    } else if (set.empty() && pattern.starts_with(name.front())) {
      pattern.remove_prefix(1);
      name.remove_prefix(1);
    } else if (retry) {
      drop_character(retry->second);
      pattern = retry->first;
      name = retry->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

bool is_naturally_before(std::string_view first, std::string_view second) {
  std::string_view left = first;
  std::string_view right = second;
  while (!left.empty() && !right.empty()) {
    if (is_decimal(left.front()) && is_decimal(right.front())) {
      const std::string_view one = take_digits(left);
      const std::string_view other = take_digits(right);
      if (one != other) return std::pair(one.size(), one) < std::pair(other.size(), other);
    } else if (without_case(left.front()) != without_case(right.front())) {
      return without_case(left.front()) < without_case(right.front());
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? first < second : left.empty();
}

std::vector<std::string> find_odd_names(const std::vector<std::string>& names) {
  const auto forms = sort_into_forms(names);
  const auto usual = std::ranges::max_element(forms, {}, [](const auto& form) { return form.second.size(); });
  std::vector<std::string> odd;
  if (forms.size() > 1 && usual->second.size() > 1) {
    std::ranges::copy_if(names, std::back_inserter(odd),
                         [&](const std::string& name) { return name_form(name) != usual->first; });
  }
  return odd;
}

std::vector<std::string> find_irregular_names(const std::vector<std::string>& names) {
  std::vector<std::string> warnings;
  if (const std::vector<std::string> odd = find_odd_names(names); !odd.empty()) {
    const std::string& usual = *std::ranges::mismatch(names, odd).in1;
    warnings.push_back(text("{} is not named like {}, but is read as frame {}", odd.front(), usual,
                            std::ranges::find(names, odd.front()) - names.begin()));
  }
  for (const auto& form : sort_into_forms(names)) {
    if (const std::optional<std::string> gap = find_number_gap(form.second)) {
      warnings.push_back(*gap);
      break;
    }
  }
  return warnings;
}

}  // namespace refocal
