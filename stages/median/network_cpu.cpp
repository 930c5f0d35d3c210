#include "stages/median/network_cpu.hpp"

#include "ops/for_each_row.hpp"

namespace refocal::median {
namespace {

/// One thread's values of a network, each for a run of neighbouring columns.
template <class Real>
class Interpreter {
 public:
  using Key = OrderKey<Real>;
  /// This many pay for reading an operation, while the values stay in the cache.
  static constexpr int kColumns = 256 / sizeof(Key);

  Interpreter(const SmallCall<Real>& call, const Network& network)
      : call_(call),
        network_(network),
        taps_x_(call.layout.x.taps),
        lines_(network.samples / taps_x_),
        pitch_(kColumns + taps_x_ - 1),
        keys_(lines_ * pitch_),
        results_(network.operations.size()) {
    // A line's samples are the same keys, each one column further on.
    for (Index sample = 0; sample < network.samples; ++sample)
      values_.push_back(&keys_[sample / taps_x_ * pitch_ + sample % taps_x_]);
    for (const Run& result : results_) values_.push_back(result.keys.data());
  }

  /// Filters `columns` outputs from `left` on, in each row of a strip. Strips are counted through all boxes.
  void filter(Index strip, Index left, int columns) {
    const WindowedLayout& layout = call_.layout;
    const Index height = std::ssize(network_.medians);
    const Index top = take_digit(strip, ceil_div(layout.y.outputs, height)) * height;
    const Index z = take_digit(strip, layout.z.outputs);
    const WindowedLayout::Offsets box = layout.box_offsets(strip);
    for (Index line = 0; line < lines_; ++line) {
      const Index offset =
          add_offsets(box.input, layout.locate_row(z + line % layout.z.taps, top + line / layout.z.taps));
      load_line(offset, left, columns + static_cast<int>(taps_x_) - 1, &keys_[line * pitch_]);
    }
    run_operations();
    const Real threshold = call_.threshold;
    const Index stride = layout.x.output_stride;
    for (Index row = 0; row < std::min(height, layout.y.outputs - top); ++row) {
      const Key* const centres =
          values_[((row + layout.y.taps / 2) * layout.z.taps + layout.z.taps / 2) * taps_x_ + taps_x_ / 2];
      const Key* const medians = values_[network_.medians[row]];
      Real* const target =
          call_.to + box.output + z * layout.z.output_stride + (top + row) * layout.y.output_stride + left * stride;
      for (int i = 0; i < columns; ++i)
        target[i * stride] = filtered(from_order_key<Real>(centres[i]), medians[i], threshold);
    }
  }

 private:
  struct alignas(kCacheLine) Run {
    std::array<Key, kColumns> keys;
  };

  void load_line(Index offset, Index left, int count, Key* to) const {
    const WindowedAxis x = call_.layout.x;
    const auto [begin, end, origin] = offset == kNowhere ? WindowedAxis::Stretch{} : x.stretch(left, count);
    for (int i = 0; i < begin; ++i) to[i] = call_.key_at(add_offsets(offset, x.locate(left + i)));
    const Real* const from = call_.from;
    for (Index i = begin; i < end; ++i) to[i] = to_order_key(from[offset + origin + i * x.input_stride]);
    for (int i = end; i < count; ++i) to[i] = call_.key_at(add_offsets(offset, x.locate(left + i)));
  }

  static void compare(bool is_max, const Key* first, const Key* second, Key* __restrict to) {
    if (is_max) {
      for (int i = 0; i < kColumns; ++i) to[i] = std::max(first[i], second[i]);
    } else {
      for (int i = 0; i < kColumns; ++i) to[i] = std::min(first[i], second[i]);
    }
  }

  void run_operations() {
    for (Run* result = results_.data(); const auto& [is_max, first, second] : network_.operations)
      compare(is_max, values_[first], values_[second], result++->keys.data());
  }

  const SmallCall<Real>& call_;
  const Network& network_;
  Index taps_x_;
  Index lines_;
  Index pitch_;
  std::vector<Key> keys_;
  std::vector<Run> results_;
  std::vector<const Key*> values_;
};

}  // namespace

template <class Real>
void run_network(Executor& executor, const SmallCall<Real>& call, const Network& network) {
  constexpr Index kColumns = Interpreter<Real>::kColumns;
  constexpr Index kRunsPerTask = 128;
  const WindowedLayout& layout = call.layout;
  const Index across = ceil_div(layout.x.outputs, kColumns);
  const Index runs = layout.boxes * layout.z.outputs * ceil_div(layout.y.outputs, std::ssize(network.medians)) * across;
  cpu::for_each_segment(executor, 1, runs, kRunsPerTask, [&](Index /*row*/, Index first, Index end) {
    Interpreter<Real> interpreter(call, network);
    for (Index run = first; run < end; ++run) {
      const Index left = run % across * kColumns;
      interpreter.filter(run / across, left, static_cast<int>(std::min(kColumns, layout.x.outputs - left)));
    }
  });
}

template void run_network(Executor&, const SmallCall<float>&, const Network&);
template void run_network(Executor&, const SmallCall<double>&, const Network&);

}  // namespace refocal::median
