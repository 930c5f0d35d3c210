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

/// A linear map of lines of samples, as a cascade of sections. Each computes y[k] = gain[k] * x[source[k]], and may
/// then transform y. Padding, cropping, filtering, upsampling and the chirp transform are all such maps. Lines go
/// through it in slabs that stay in the cache.
struct LineMap {
  struct Section {
    Index size = 0;
    /// Fills in the section's `size` gathers. It is called only when a device is prepared, so that planning stays
    /// cheap.
    std::function<void(std::span<Gather>)> gather;
    std::optional<FftKind> then;
  };

  /// The input has a working type, and the result is complex.
  DType input;
  std::vector<Section> sections;

  [[nodiscard]] Index outputs() const { return sections.back().size; }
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

  /// If the last section transforms, its lines must be dense. `non_finite` counts lines with NaN or Inf, unless null.
  void enqueue(Stream& stream, Index lines, Lines<const std::byte> from, Lines<std::byte> to,
               std::span<std::byte> scratch, Count* non_finite) const;

 private:
  struct Tables {
    Buffer sources;
    /// The sources in 32 bits, since loading them sets the pace of a fused transform. It is empty if the map cannot be
    /// fused.
    Buffer short_sources;
    Buffer gains;
    bool has_real_gains = false;
    /// Whether the section takes each bin of a forward transform before it in its place, and transforms back.
    bool is_filter = false;
  };

  /// Some lines on their way into a section.
  struct Batch {
    std::size_t section;
    Index lines;
    Lines<const std::byte> from;
    Count* non_finite;
  };

  /// Runs a section that transforms in one launch, with a filter and then gathers if those follow, and returns how many
  /// sections that was. It returns 0 if the device cannot. `targets` has the place for each section's result.
  std::size_t try_fused(Stream& stream, const Batch& batch, std::span<const Lines<std::byte>> targets) const;
  [[nodiscard]] std::size_t fusable_sections(std::size_t first, bool with_filter) const;
  void run_section(Stream& stream, const Batch& batch, Lines<std::byte> to, std::span<std::byte> work) const;

  const LineMap& map_;
  Device& device_;
  std::vector<Tables> tables_;
};

/// Applies each map to the last axis, and joins their outputs along it. The step reports a NaN or Inf. `term` says the
/// same for generated kernels, where one can.
std::shared_ptr<const Step> make_line_step(std::string name, const ArraySpec& input, std::vector<LineMap> maps,
                                           std::optional<Term> term = {});

/// The signature of a step that needs the last axis whole, and replaces it with `outputs` complex samples.
Signature line_signature(std::string name, const ArraySpec& input, Index outputs);

/// Computes the unscaled forward DFT on the host, as is needed for a filter's gains.
std::vector<Number> spectrum_of(std::vector<Number> samples);

/// Returns exp(2 pi i cycles).
Number phasor(double cycles);

}  // namespace refocal
