#include "stages/median/sliding_cpu.hpp"

#include <numeric>

#include "ops/for_each_row.hpp"
#include "ops/strided_index.hpp"
#include "stages/median/call.hpp"

namespace refocal::median {
namespace {

/// The medians of a window that slides over some keys. Those are sorted once. The window is then a flag for each place
/// in that order, and the median moves only a few flags as keys enter and leave.
template <class Key>
class SlidingMedian {
 public:
  /// Starts with an empty window over key_at(0) to key_at(count - 1).
  template <class KeyAt>
  void reset(Index count, const KeyAt& key_at) {
    sorted_.resize(count);
    for (std::uint32_t number = 0; number < count; ++number) sorted_[number] = {key_at(number), number};
    radix_sort();
    places_.resize(count);
    for (std::uint32_t place = 0; place < count; ++place) places_[sorted_[place].number] = place;
    is_inside_.assign(count, 0);
    cursor_ = below_ = 0;
  }

  /// Puts `count` keys from `first` on into the window, or takes them out.
  template <bool kEnters>
  void move(Index first, Index count) {
    const Index cursor = cursor_;
    std::uint8_t* const is_inside = is_inside_.data();
    Index below = 0;
    for (const Index place : std::span(places_).subspan(first, count)) {
      is_inside[place] = kEnters ? 1 : 0;
      below += place < cursor ? 1 : 0;
    }
    below_ += kEnters ? below : -below;
  }

  Key key_of_rank(Index rank) {
    while (below_ > rank) below_ -= is_inside_[--cursor_];
    while (below_ + is_inside_[cursor_] <= rank) below_ += is_inside_[cursor_++];
    return sorted_[cursor_].key;
  }

 private:
  struct Entry {
    Key key;
    std::uint32_t number;
  };

  /// It sorts by each byte in turn, from the lowest, and skips a byte that all keys share.
  void radix_sort() {
    std::array<std::array<std::uint32_t, 256>, sizeof(Key)> counts{};
    const auto byte_of = [](const Entry& entry, std::size_t byte) {
      return static_cast<std::uint8_t>(entry.key >> 8 * byte);
    };
    for (const Entry& entry : sorted_) {
      for (std::size_t byte = 0; byte < sizeof(Key); ++byte) ++counts[byte][byte_of(entry, byte)];
    }
    spare_.resize(sorted_.size());
    for (std::size_t byte = 0; byte < sizeof(Key); ++byte) {
      auto& starts = counts[byte];
      if (starts[byte_of(sorted_.front(), byte)] == sorted_.size()) continue;
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::uint32_t{0});
      for (const Entry& entry : sorted_) spare_[starts[byte_of(entry, byte)]++] = entry;
      sorted_.swap(spare_);
    }
  }

  std::vector<Entry> sorted_;
  std::vector<Entry> spare_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint8_t> is_inside_;
  /// A place in the order, and how many of the window's keys lie before it.
  Index cursor_ = 0;
  Index below_ = 0;
};

}  // namespace

template <class Real>
void slide_window(Executor& executor, const Shape& outputs, const Shape& sides, Index centre, const Real* from,
                  Real* to, Real threshold) {
  const std::size_t along = sides.rend() - std::max_element(sides.rbegin(), sides.rend()) - 1;
  Shape padded(sides.size());
  std::ranges::transform(outputs, sides, padded.begin(), [](Index count, Index side) { return count + side - 1; });
  const Shape from_strides = dense_strides(padded);
  const Shape to_strides = dense_strides(outputs);
  const auto across = [&](Shape box, const Shape& strides) {
    box[along] = 1;
    return StridedIndex(box, strides);
  };
  const StridedIndex from_lines = across(outputs, from_strides);
  const StridedIndex to_lines = across(outputs, to_strides);
  // The window gains and loses one section across that axis at each step.
  const StridedIndex section = across(sides, from_strides);
  const Index side = sides[along];
  const Index width = section.count();
  Shape offsets(width);
  for (Index i = 0; i < width; ++i) offsets[i] = section.offset(i);

  // A longer stretch sorts fewer keys twice, but leaves more empty places for the median to cross.
  const Index stretch = 4 * side;
  const Index task_size = round_up(4 * kKiB, stretch);
  cpu::for_each_segment(
      executor, from_lines.count(), outputs[along], task_size, [&](Index line, Index first, Index end) {
        SlidingMedian<OrderKey<Real>> window;
        for (; first < end; first += stretch) {
          const Index count = std::min(stretch, end - first);
          const Real* const source = from + from_lines.offset(line) + first * from_strides[along];
          Real* const target = to + to_lines.offset(line) + first * to_strides[along];
          window.reset(
              (count + side - 1) * width, [&, divisor = static_cast<std::uint32_t>(width)](std::uint32_t number) {
                return to_order_key(source[number / divisor * from_strides[along] + offsets[number % divisor]]);
              });
          window.template move<true>(0, (side - 1) * width);
          for (Index i = 0; i < count; ++i) {
            window.template move<true>((i + side - 1) * width, width);
            target[i * to_strides[along]] =
                filtered(source[i * from_strides[along] + centre], window.key_of_rank(side * width / 2), threshold);
            window.template move<false>(i * width, width);
          }
        }
      });
}

template void slide_window(Executor&, const Shape&, const Shape&, Index, const float*, float*, float);
template void slide_window(Executor&, const Shape&, const Shape&, Index, const double*, double*, double);

}  // namespace refocal::median
