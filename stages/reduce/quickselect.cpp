#include "stages/reduce/quickselect.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "stages/reduce/radix_select_kernels.hpp"

namespace refocal::statistics {
namespace {

/// Moves the samples that belong in front there, and returns their end. It does not branch on them, since a processor
/// would guess half of those branches wrong.
template <class Real, class Predicate>
Real* partition_without_branches(Real* first, Real* end, Predicate belongs_in_front) {
  for (Real* next = first; next != end; ++next) {
    const Real value = std::exchange(*next, *first);
    *first = value;
    first += static_cast<int>(belongs_in_front(value));
  }
  return first;
}

/// As std::nth_element, to which it leaves an order that keeps giving poor pivots.
template <class Real>
void quickselect(Real* first, Real* wanted, Real* end) {
  for (auto rounds = 3 * std::bit_width(static_cast<std::size_t>(end - first)); rounds > 0; --rounds) {
    if (end - first == 1) return;
    const Real middle = first[(end - first) / 2];
    const Real pivot = std::max(std::min(*first, middle), std::min(std::max(*first, middle), end[-1]));
    Real* split = partition_without_branches(first, end, [pivot](Real value) { return value < pivot; });
    if (split == first) {
      split = partition_without_branches(first, end, [pivot](Real value) { return value <= pivot; });
      if (wanted < split) return;
    }
    (wanted < split ? end : first) = split;
  }
  std::nth_element(first, wanted, end);
}

}  // namespace

template <class Real>
Real median_in_place(std::span<Real> samples) {
  if (std::ranges::count_if(samples, [](Real value) { return std::isnan(value); }) > 0)
    return std::numeric_limits<Real>::quiet_NaN();
  Real* const upper = &samples[samples.size() / 2];
  quickselect(samples.data(), upper, samples.data() + samples.size());
  return samples.size() % 2 == 1 ? *upper : mean_of_middles(*std::max_element(samples.data(), upper), *upper);
}

template float median_in_place(std::span<float>);
template double median_in_place(std::span<double>);

}  // namespace refocal::statistics
