#include "io/common/missing_parts.hpp"

#include <limits>

#include "engine/core/text.hpp"

namespace refocal {
namespace {

bool slice_meets(const Slice& slice, const Stripes& stripes) {
  const Index step = std::abs(slice.step);
  const Index lowest = slice.first + std::min<Index>((slice.count - 1) * slice.step, 0);
  const Interval candidates = Stripes{lowest, slice.count, 1, step}.inside(stripes.bounds());
  for (Index number = candidates.begin; number < candidates.end(); ++number) {
    if (stripes.inside({lowest + number * step, 1}).size > 0) return true;
  }
  return false;
}

std::string advice_on_what_exists(const std::vector<MissingPart>& parts) {
  constexpr Index kAll = std::numeric_limits<Index>::max();
  Index complete = kAll;
  for (const MissingPart& part : parts) {
    if (part.place) complete = std::min(complete, part.place->empty() ? 0 : part.place->front().first);
  }
  if (complete == 0) return {};
  return text("; to read what comes before that, select [0:{}]", complete == kAll ? "" : std::to_string(complete));
}

}  // namespace

std::optional<std::string> find_missing(const std::vector<MissingPart>& parts, const std::vector<Slice>& slices) {
  for (const MissingPart& part : parts) {
    // An array type's axes come after those of the place, and are missing whole.
    const auto meets = [&](const Slice& slice) {
      return part.place && (slice.axis >= part.place->size() || slice_meets(slice, (*part.place)[slice.axis]));
    };
    if (std::ranges::all_of(slices, meets)) return part.cause + advice_on_what_exists(parts);
  }
  return std::nullopt;
}

}  // namespace refocal
