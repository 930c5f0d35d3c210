#include "pipeline/options/selection.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kNumpyExample = R"(like "[..., 0:512:2, :]")";
constexpr std::string_view kMatlabExample = "like '(:, 1:2:end, 3)'";

/// The brackets may be left out.
std::vector<std::string_view> subscripts(std::string_view words, char opening, char closing) {
  words = trimmed(words);
  if (words.starts_with(opening) && words.ends_with(closing)) words = words.substr(1, words.size() - 2);
  return split(words, ',');
}

Index read_number(const Value& index, std::string_view digits, std::string_view example) {
  constexpr Index kMax = Index{1} << 60;
  const std::optional<Index> number = parse_integer(digits);
  if (!number || *number > kMax || *number < -kMax) index.refuse(example);
  return *number;
}

Slice read_slice(const Value& index, std::string_view subscript, Index extent, bool& clipped) {
  const std::vector<std::string_view> parts = split(subscript, ':');
  if (parts.size() > 3) index.refuse(kNumpyExample);
  const auto position = [&](std::string_view digits) {
    const Index number = read_number(index, digits, kNumpyExample);
    return number < 0 ? number + extent : number;
  };
  if (parts.size() == 1) {
    const Index only = position(parts[0]);
    if (only < 0 || only >= extent)
      index.fail(text("{} has {}, but that axis has {}", index.key, subscript, counted(extent, "sample")));
    return {.first = only, .count = 1, .dropped = true};
  }
  const Index step = parts.size() == 3 && !parts[2].empty() ? read_number(index, parts[2], kNumpyExample) : 1;
  if (step == 0) index.fail(index.key + " has a step of 0");
  const Index low = step > 0 ? 0 : -1;
  const Index high = low + extent;
  const Index start = parts[0].empty() ? (step > 0 ? low : high) : position(parts[0]);
  const Index stop = parts[1].empty() ? (step > 0 ? high : low) : position(parts[1]);
  const auto count = [&](Index from, Index to) {
    return std::max<Index>(ceil_div(step > 0 ? to - from : from - to, std::abs(step)), 0);
  };
  const Index first = std::clamp(start, low, high);
  const Index kept = count(first, std::clamp(stop, low, high));
  if (kept == 0 && extent > 0)
    index.fail(text("{} selects nothing of an axis of {}", index.key, counted(extent, "sample")));
  clipped = clipped || first != start || kept != count(start, stop);
  return {.first = first, .step = kept > 1 ? step : 1, .count = kept};
}

/// A MATLAB subscript, counted from 0; or from -1 backwards, if it is relative to `end`.
Index read_subscript(const Value& index, std::string_view words) {
  if (!words.starts_with("end")) {
    const Index number = read_number(index, words, kMatlabExample);
    if (number < 1) index.fail(text("index counts from 1, and has {}", number));
    return number - 1;
  }
  const std::string_view rest = trimmed(words.substr(3));
  if (rest.empty()) return -1;
  const Index back = rest.starts_with('-') ? read_number(index, trimmed(rest.substr(1)), kMatlabExample) : -1;
  if (back < 0) index.refuse(kMatlabExample);
  return -1 - back;
}

}  // namespace

Selection read_selection(const Value& index, const Shape& shape) {
  std::vector<std::string_view> given = subscripts(index.text, '[', ']');
  const auto ellipsis = std::ranges::find(given, kEllipsis);
  const Index place = ellipsis - given.begin();
  if (ellipsis != given.end()) given.erase(ellipsis);
  if (given.size() > shape.size()) {
    throw TooFewAxes(
        index.located(text("{} has {} subscripts, but its input is {}", index.key, given.size(), format_shape(shape))));
  }
  given.insert(given.begin() + place, shape.size() - given.size(), ":");
  Selection selection;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    selection.slices.push_back(read_slice(index, given[axis], shape[axis], selection.clipped));
    selection.slices.back().axis = axis;
  }
  return selection;
}

Selection read_linear_selection(const Value& index, const Shape& shape) {
  if (!has_lone_subscript(index) || std::ranges::count(shape, 1) != std::ssize(shape) - 1)
    return read_selection(index, shape);
  const std::size_t axis = std::ranges::find_if(shape, [](Index extent) { return extent != 1; }) - shape.begin();
  const Selection along = read_selection(index, {shape[axis]});
  Selection selection{whole_slices(shape), along.clipped};
  selection.slices[axis] = along.slices.front();
  selection.slices[axis].axis = axis;
  return selection;
}

bool has_lone_subscript(const Value& index) {
  const std::vector<std::string_view> given = subscripts(index.text, '[', ']');
  return std::ssize(given) - std::ranges::count(given, kEllipsis) == 1;
}

std::string selection_from_column_major(const Value& index) {
  std::vector<std::string> ranges;
  for (const std::string_view subscript : subscripts(index.text, '(', ')')) {
    std::string range = ":";
    if (subscript != ":") {
      const std::vector<std::string_view> parts = split(subscript, ':');
      if (parts.size() > 3) index.refuse(kMatlabExample);
      const Index step = parts.size() == 3 ? read_number(index, parts[1], kMatlabExample) : 1;
      const Index last = read_subscript(index, parts.back());
      // One beyond the axis's last or first sample has no number, as that would count from the other end.
      const std::string stop = last == (step > 0 ? -1 : 0) ? "" : std::to_string(last + (step > 0 ? 1 : -1));
      range = text("{}:{}{}", read_subscript(index, parts.front()), stop, step == 1 ? "" : text(":{}", step));
    }
    ranges.insert(ranges.begin(), range);
  }
  return text("[..., {}]", join(ranges));
}

}  // namespace refocal
