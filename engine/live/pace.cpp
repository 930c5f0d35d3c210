#include "engine/live/pace.hpp"

#include <algorithm>

namespace refocal {

Pace::Pace(const Window& window, Index inputs, Index outputs)
    : window_(window), surplus_(window.has_unit_stride() ? outputs - inputs : 0) {}

double Pace::rate() const { return static_cast<double>(window_.divisor) / static_cast<double>(window_.stride); }

Index Pace::length(Index inputs) const {
  if (inputs == 0) return 0;
  if (window_.has_unit_stride()) return std::max<Index>(inputs + surplus_, 0);
  // A filter that is centred on its outputs has one at each place within the input.
  if (window_.offset < 0) return ceil_div(inputs * window_.divisor, window_.stride);
  return window_.divisor > 1 ? inputs * window_.divisor / window_.stride : whole_windows(inputs);
}

Index Pace::settled(Index inputs) const {
  return inputs < needed_for_start() ? 0 : std::min(length(inputs), whole_windows(inputs));
}

Index Pace::oldest_needed(Index output, Index inputs) const {
  const Index first = output * window_.stride / window_.divisor + window_.offset;
  return std::max<Index>(std::min(first, inputs - kept_for_end()), 0);
}

Index Pace::overhang() const {
  const Index reach = window_.offset + window_.taps - 1;
  if (window_.has_unit_stride()) return std::max<Index>(reach + surplus_, 0);
  return window_.offset < 0 || window_.divisor > 1 ? std::max<Index>(reach, 0) : 0;
}

double Pace::lag() const {
  if (is_pointwise()) return 0;
  const Index wait = std::max({window_.offset + window_.taps - 1, -surplus_, needed_for_start()});
  return static_cast<double>(wait) + (window_.divisor > 1 ? 1 / rate() : 0);
}

double Pace::lead() const {
  const auto ahead = static_cast<double>(1 - window_.offset - window_.taps);
  return window_.has_unit_stride() ? std::min(ahead, static_cast<double>(surplus_)) : ahead + 1 / rate();
}

Index Pace::kept_for_end() const {
  if (overhang() == 0 || window_.boundary == Boundary::zero) return 0;
  return mirrors() ? overhang() + 1 : 1;
}

bool Pace::mirrors() const { return window_.boundary == Boundary::symmetric || window_.boundary == Boundary::reflect; }

Index Pace::whole_windows(Index inputs) const {
  const Index starts = inputs - window_.offset - window_.taps + 1;
  return starts > 0 ? ceil_div(starts * window_.divisor, window_.stride) : 0;
}

Index Pace::needed_for_start() const {
  const Index mirrored = -window_.offset + (window_.boundary == Boundary::reflect ? 1 : 0);
  return std::max<Index>(mirrors() ? mirrored : 0, 1);
}

}  // namespace refocal
