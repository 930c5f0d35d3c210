#pragma once

// A plane of traces with the echoes of a few points, made as it is read, and a check of its focus.

#include <array>
#include <cmath>
#include <complex>
#include <mutex>
#include <numbers>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal::benchmark {

inline constexpr double kRate = 12.5e6;
inline constexpr double kSpacing = 0.25e-3;
inline constexpr double kSpeed = 1480;
inline constexpr double kSampleDepth = kSpeed / (2 * kRate);

inline std::string planted_pipeline() {
  return text(
      "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = {0}\nband = [1e6, 4e6]\n"
      "spacing = [{1}, {1}]\nspeed = {2}\npad = 2",
      kRate, kSpacing, kSpeed);
}

/// Indices along y, x and z.
using Cell = std::array<Index, 3>;

/// Near each corner of the scan, in its middle, and from shallow to deep.
inline std::array<Cell, 5> planted_cells(const Shape& shape) {
  const auto at = [&](Index y, Index x, Index z) {
    return Cell{shape[0] * y / 16, shape[1] * x / 16, shape[2] * z / 16};
  };
  return {at(1, 2, 3), at(2, 15, 13), at(8, 8, 8), at(14, 1, 11), at(15, 14, 5)};
}

class PlantedScan final : public Source {
 public:
  explicit PlantedScan(const Shape& shape) : Source({shape, {Scalar::float32}}) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    executor.parallel_for(part[0].size * part[1].size, [&](Index trace) {
      const Region line{{part[0].begin + trace / part[1].size, 1}, {part[1].begin + trace % part[1].size, 1}, part[2]};
      float* const samples = into.as<float>() + offset_in(line, into.region);
      std::fill_n(samples, part[2].size, 0.0F);
      for (const Cell& point : planted_cells(spec().shape)) add_echo(point, line, samples);
    });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  static void add_echo(const Cell& point, const Region& line, float* samples) {
    constexpr double kWidestSine = 0.3;
    constexpr double kPulseSamples = 5;
    constexpr double kTurnsPerSample = 2.5e6 / kRate;
    const double aside = std::hypot(line[0].begin - point[0], line[1].begin - point[1]) * kSpacing / kSampleDepth;
    const double arrival = std::hypot(aside, point[2]);
    if (aside > kWidestSine * arrival) return;
    // Falling with range, so that all points come out about equally strong.
    const double gain = std::cos(std::numbers::pi / 2 * aside / (kWidestSine * arrival)) / arrival;
    const auto first = std::max(line[2].begin, static_cast<Index>(arrival - 5 * kPulseSamples));
    const auto end = std::min(line[2].end(), static_cast<Index>(arrival + 5 * kPulseSamples));
    for (Index sample = first; sample < end; ++sample) {
      const double late = static_cast<double>(sample) - arrival;
      samples[sample - line[2].begin] += static_cast<float>(gain * std::exp(-std::pow(late / kPulseSamples, 2) / 2) *
                                                            std::cos(2 * std::numbers::pi * kTurnsPerSample * late));
    }
  }
};

/// Looks at every voxel.
class PlantedCheck final : public Sink {
 public:
  explicit PlantedCheck(const ArraySpec& spec) : Sink(spec), points_(planted_cells(spec.shape)) {}

  void write(const ConstBlock& block, Executor& executor) override {
    const Region& box = block.region;
    executor.parallel_for(box[0].size, [&](Index row) {
      Peaks found{};
      const auto* value = block.as<std::complex<float>>() + row * box[1].size * box[2].size;
      for (Cell cell{box[0].begin + row, box[1].begin}; cell[1] < box[1].end(); ++cell[1]) {
        const std::size_t point = point_beside(cell);
        for (cell[2] = box[2].begin; cell[2] < box[2].end(); ++cell[2], ++value) {
          const bool is_near = point < points_.size() && std::abs(cell[2] - points_[point][2]) <= kReach;
          Peak& peak = found[is_near ? point : points_.size()];
          const float power = value->real() * value->real() + value->imag() * value->imag();
          if (!(power <= peak.first)) peak = {std::isnan(power) ? INFINITY : power, cell};
        }
      }
      const std::lock_guard lock(mutex_);
      for (std::size_t i = 0; i < found.size(); ++i) peaks_[i] = std::max(peaks_[i], found[i]);
      written_ += box[1].size * box[2].size;
    });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

  [[nodiscard]] std::string verdict() const {
    constexpr double kMinDecibels = 40;
    REFOCAL_CHECK(written_ == spec().elements());
    float weakest = INFINITY;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (peaks_[i].second != points_[i]) throw RunError(text("point {} is out of place", i));
      weakest = std::min(weakest, peaks_[i].first);
    }
    const double decibels = 10 * std::log10(weakest / peaks_.back().first);
    if (!(decibels >= kMinDecibels)) throw RunError(text("the weakest point stands out by only {} dB", decibels));
    return text("{} points in their own cells, {:.0f} dB above the rest", points_.size(), decibels);
  }

 private:
  using Peak = std::pair<float, Cell>;
  /// Round each point, and last that of all the rest.
  using Peaks = std::array<Peak, 6>;
  static constexpr Index kReach = 32;

  [[nodiscard]] std::size_t point_beside(const Cell& cell) const {
    const auto is_beside = [&](const Cell& point) {
      return std::abs(cell[0] - point[0]) <= kReach && std::abs(cell[1] - point[1]) <= kReach;
    };
    return std::ranges::find_if(points_, is_beside) - points_.begin();
  }

  std::array<Cell, 5> points_;
  std::mutex mutex_;
  Peaks peaks_{};
  Index written_ = 0;
};

}  // namespace refocal::benchmark
