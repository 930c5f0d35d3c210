// Finds the nominal length that stands for a stream's endless axis.

#include "engine/core/text.hpp"
#include "engine/live/endless.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal {
namespace {

/// A stage that cannot take a stream may build tables as long as its axis, so the first trials are short. A later one
/// suits a stage that needs many frames. Primes come first, which no other axis is likely to have as its length. Then
/// come whole cycles, for which frames that take turns, as [::2] and [1::2] do, are equally many.
constexpr Index kCycle = 5040;
constexpr std::array<Index, 8> kTrialLengths{4099,   131'101,     4'194'319,    134'217'757,
                                             kCycle, 26 * kCycle, 832 * kCycle, 26'630 * kCycle};
constexpr Index kNominalPerTrial = 16;
/// A quarter of the limit on an array's elements.
constexpr double kMaxNominalElements = 0x1p46;

/// Shapes in messages have N in place of the nominal length.
std::string without_length(std::string_view message, Index length) {
  const std::string digits = std::to_string(length);
  std::vector<std::string> parts;
  for (std::size_t at = 0; (at = message.find(digits)) != std::string_view::npos;) {
    parts.emplace_back(message.substr(0, at));
    message.remove_prefix(at + digits.size());
  }
  parts.emplace_back(message);
  return join(parts, "N");
}

/// Takes a word off the text's start: a number, or all up to one.
std::string_view take_word(std::string_view& rest) {
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view word = rest.substr(0, std::max(rest.find_first_of(kDigits), rest.find_first_not_of(kDigits)));
  rest.remove_prefix(word.size());
  return word;
}

/// The first of two trials' messages, with N for the lengths that follow from the nominal one, such as its half.
std::string without_changing_numbers(const std::string& first, std::string_view second) {
  std::string common;
  for (std::string_view rest = first; !rest.empty();) {
    const std::string_view word = take_word(rest);
    const bool is_same = word == take_word(second);
    if (!is_same && (word.front() < '0' || word.front() > '9')) return first;
    common += is_same ? word : "N";
  }
  return common;
}

/// The most elements that any array has, or that any step loops over or keeps in its scratch.
double largest_step(const Graph& graph) {
  double largest = 1;
  for (const ArraySpec& array : graph.arrays) largest = std::max(largest, static_cast<double>(array.elements()));
  for (const Node& node : graph.nodes) {
    const Shape extents = node.step->signature().extents();
    double points = 1;
    for (const Index extent : extents) points *= static_cast<double>(extent);
    largest = std::max({largest, points, static_cast<double>(node.step->scratch_bytes(extents)) / sizeof(double)});
  }
  return largest;
}

}  // namespace

Lowering Pipeline::lower_stream(const ArraySpec& frame, ArrayLoader& loader, std::vector<Axis> axes,
                                Index max_length) const {
  if (frame.elements() == 0) throw InputError(text("a stream's frames cannot be empty, as {} is", frame.describe()));
  if (std::ssize(frame.shape) >= kMaxAxes) throw InputError(text("a frame has fewer than {} axes", kMaxAxes));
  const auto lower_for = [&](Index length) {
    ArraySpec input = frame;
    input.shape.insert(input.shape.begin(), length);
    return lower_graph(input, loader, axes, std::make_shared<Endless>());
  };
  std::vector<std::string> errors;
  for (const Index trial : kTrialLengths) {
    Index length = trial;
    try {
      const double per_frame = largest_step(lower_for(trial).graph) / static_cast<double>(trial);
      const double affordable = std::min(kMaxNominalElements / per_frame, static_cast<double>(max_length));
      length = std::max(kNominalPerTrial * trial, static_cast<Index>(affordable));
      length = trial % kCycle == 0 ? length - length % kCycle : length | 1;
      Lowering lowering = lower_for(length);
      for (std::string& warning : lowering.warnings) warning = without_length(warning, length);
      return lowering;
    } catch (const TooFewAxes& error) {
      throw TooFewAxes(without_length(error.what(), length));
    } catch (const StreamRefusal&) {
      throw;
    } catch (const InputError& error) {
      errors.push_back(without_length(error.what(), length));
    }
  }
  // The fault that does not change with the length is the real one.
  const auto repeated = std::adjacent_find(errors.rbegin(), errors.rend());
  throw InputError(repeated != errors.rend() ? *repeated : without_changing_numbers(errors[0], errors[1]));
}

}  // namespace refocal
