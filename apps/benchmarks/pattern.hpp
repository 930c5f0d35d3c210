#pragma once

// A volume, or a batch of them, whose convolution is known exactly anywhere. It needs no memory and no disk.

#include <array>
#include <atomic>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal::benchmark {

/// Whole numbers, and not separable.
inline constexpr std::array<int, 27> kTaps{1, -2, 3, 0, 5, -1, 2, 4, -3, 7, 1,  -4, 2, 9,
                                           3, -5, 1, 6, 2, -7, 1, 8, -2, 4, -1, 3,  5};

inline std::string pattern_pipeline() {
  const auto row = [](int at) { return text("[{}, {}, {}]", kTaps.at(at), kTaps.at(at + 1), kTaps.at(at + 2)); };
  const auto plane = [&](int at) { return text("[{}, {}, {}]", row(at), row(at + 3), row(at + 6)); };
  return text("[[stage]]\ntype = 'convolve'\nkernel = [{}, {}, {}]", plane(0), plane(9), plane(18));
}

/// Differs between indices that agree in their low 32 bits.
inline std::uint8_t pattern_at(Index index) {
  return static_cast<std::uint8_t>((static_cast<std::uint64_t>(index) * 0x9E3779B97F4A7C15U) >> 56U);
}

/// Of shape (volume, z, y, x).
class PatternSource final : public Source {
 public:
  explicit PatternSource(const Shape& shape) : Source({shape, {Scalar::uint8}}) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    const Runs runs(part, whole(spec().shape), into.region, 1);
    executor.parallel_for(runs.count(), [&](Index run) {
      const auto [from, to] = runs[run];
      const std::span samples(into.as<std::uint8_t>() + to, runs.run_bytes());
      for (Index index = from; std::uint8_t& sample : samples) sample = pattern_at(index++);
    });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }
};

/// Checks all of the last plane, which is the far end, and a spread of every chunk.
class PatternCheck final : public Sink {
 public:
  using Sink::Sink;

  void write(const ConstBlock& block, Executor& /*executor*/) override {
    constexpr Index kSpread = 1009;
    const Shape& shape = spec().shape;
    const Index last_plane = spec().elements() - shape[2] * shape[3];
    const Runs runs(block.region, block.region, whole(shape), 1);
    for (Index run = 0; run < runs.count(); ++run) {
      const auto [from, to] = runs[run];
      for (Index i = 0; i < runs.run_bytes(); i += to + i + kSpread < last_plane ? kSpread : 1) {
        if (block.as<float>()[from + i] != static_cast<float>(expected(to + i)))
          throw RunError(text("element {} is wrong", to + i));
        if (to + i >= last_plane) ++checked_at_the_end_;
      }
    }
    written_ += element_count(shape_of(block.region));
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

  [[nodiscard]] std::string verdict() const {
    REFOCAL_CHECK(written_ == spec().elements() && checked_at_the_end_ == spec().shape[2] * spec().shape[3]);
    return text("{} elements; the last plane and a spread of the rest are exact", written_.load());
  }

 private:
  [[nodiscard]] int expected(Index index) const {
    int sum = 0;
    for (int tap = 0; tap < std::ssize(kTaps); ++tap) {
      bool is_inside = true;
      Index source = index;
      Index stride = 1;
      for (int axis = 3, digits = tap; axis > 0; stride *= spec().shape[axis--], digits /= 3) {
        const Index shift = 1 - digits % 3;
        const Index position = index / stride % spec().shape[axis] + shift;
        is_inside = is_inside && position >= 0 && position < spec().shape[axis];
        source += shift * stride;
      }
      if (is_inside) sum += kTaps.at(tap) * pattern_at(source);
    }
    return sum;
  }

  std::atomic<Index> written_ = 0;
  std::atomic<Index> checked_at_the_end_ = 0;
};

}  // namespace refocal::benchmark
