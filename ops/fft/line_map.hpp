#pragma once

#include <functional>

#include "engine/backends/device.hpp"
#include "engine/core/number.hpp"
#include "engine/graph/step.hpp"
#include "ops/count.hpp"

namespace refocal {

/// Where a sample comes from, and what multiplies it.
struct Gather {
  Index source = kNowhere;
  Number gain = 1;
};

/// A linear map of lines of samples, in legs that each pick samples and may then transform them. Padding, cropping,
/// filtering, upsampling and the chirp transform are all such maps. Lines go through it in slabs that stay in the
/// cache.
struct LineMap {
  struct Leg {
    Index size = 0;
    /// Fills in that many. It is called when a device is prepared, so that planning stays cheap.
    std::function<void(std::span<Gather>)> gather;
    std::optional<FftKind> then;
  };

  /// A working type. The result is complex.
  DType input;
  std::vector<Leg> legs;

  [[nodiscard]] Index outputs() const { return legs.back().size; }
  [[nodiscard]] Index constant_bytes() const;
  [[nodiscard]] Index scratch_bytes(Index lines) const;
};

/// A LineMap on a device. The map must outlive it.
class LineMapper {
 public:
  /// Lines that lie `pitch` elements apart.
  template <class Byte>
  struct Lines {
    Byte* data;
    Index pitch;
  };

  LineMapper(const LineMap& map, Device& device);

  void reserve(Index lines) const;

  /// If the last leg transforms, its lines must be dense. `non_finite` counts lines with a NaN or Inf, unless it is
  /// null.
  void enqueue(Stream& stream, Index lines, Lines<const std::byte> from, Lines<std::byte> to,
               std::span<std::byte> scratch, Count* non_finite) const;

 private:
  struct Tables {
    Buffer sources;
    /// The same in half the bytes, whose loads set the pace of a fused transform. Empty where there can be none.
    Buffer short_sources;
    Buffer gains;
    bool has_real_gains = false;
  };

  /// Some lines on their way from one leg to the next.
  struct Batch {
    std::size_t section;
    Index lines;
    Lines<const std::byte> from;
    Count* non_finite;
  };

  /// Does a leg that transforms, and the next if `to` is for that one, in one launch. False if the device cannot.
  bool try_fused(Stream& stream, const Batch& batch, bool with_next, Lines<std::byte> to) const;
  void run_section(Stream& stream, const Batch& batch, Lines<std::byte> to, std::span<std::byte> work) const;

  const LineMap& map_;
  Device& device_;
  std::vector<Tables> tables_;
};

/// Maps the last axis. The result's has the outputs of one map after the other, and it reports a NaN or Inf.
std::shared_ptr<const Step> make_line_step(std::string name, const ArraySpec& input, std::vector<LineMap> maps);

/// The signature of a step that needs the last axis whole, and replaces it with `outputs` complex samples.
Signature line_signature(std::string name, const ArraySpec& input, Index outputs);

/// For picks' gains: the unscaled forward DFT.
std::vector<Number> spectrum_of(std::vector<Number> samples);

/// exp(2 pi i turns).
Number phasor(double cycles);

}  // namespace refocal
