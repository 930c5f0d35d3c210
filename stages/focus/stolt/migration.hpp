#pragma once

#include "ops/fft/line_map.hpp"
#include "stages/focus/sampling.hpp"
#include "stages/focus/stolt/remap_kernel.hpp"

namespace refocal::stolt {

/// The gain of the sample that lies this far inside an end of a record, which fades in over `length` samples.
double fade_in(Index inside, Index length);

/// Flat layers. The first goes on above depth 0, and the last has no end.
struct Medium {
  std::vector<double> speeds;
  std::vector<double> thicknesses;

  /// The depth from which an echo comes straight back after this time.
  [[nodiscard]] double depth_at(double time) const;
  /// The layer that holds this depth.
  [[nodiscard]] std::size_t layer_at(double depth) const;
  [[nodiscard]] double top_of(std::size_t layer) const;
  /// The inverse of depth_at.
  [[nodiscard]] double time_at(double depth) const;
};

struct Scan {
  Sampling sampling;
  /// The traces' spacing along y and x. It is endless along an axis that is not migrated, as y is in a line.
  std::array<double, 2> spacing{};
  Medium medium;
  /// The image's depths are evenly spaced, in either direction.
  std::vector<double> depths;
  /// Where the record was cut from a longer one, this many samples fade in at its start and out at its end.
  std::array<Index, 2> fades{};
  /// Whether the traces have nothing at the band's edges, so that these do not ring.
  bool is_filtered = false;
  /// Whether the migration along x within the last layer is left to a second sweep. That layer then stands for all
  /// depths, also those above its top.
  bool defers_x = false;
  /// Waves that the layers above carry farther aside than this fade out, if one of them is faster or x is deferred.
  /// 0 keeps them all.
  double max_aside = 0;
};

/// The grids that a scan's migration needs, and the steps that work along its traces.
class Migration {
 public:
  /// Throws InputError if a grid would be absurdly long.
  explicit Migration(const Scan& scan);

  /// The length of the last axis after `make_remap`: all layers' slots.
  [[nodiscard]] Index slots() const;

  /// All layers' wavenumbers, before they are aliased into slots.
  [[nodiscard]] Index bins() const;

  /// Makes the step from time samples to the band's part of their spectra. It reads only the scan's samples of longer
  /// traces.
  [[nodiscard]] std::shared_ptr<const Step> make_spectra(const ArraySpec& traces) const;

  /// Makes the step from frequency to vertical wavenumber. The `lateral` axes before the last must have been
  /// transformed, and the step applies their 1/N.
  [[nodiscard]] std::shared_ptr<const Step> make_remap(const ArraySpec& spectra, std::size_t lateral) const;

  /// Makes the step from vertical wavenumber to depth.
  [[nodiscard]] std::shared_ptr<const Step> make_descent(const ArraySpec& remapped) const;

 private:
  /// Neighbouring outputs that lie in one layer.
  struct Run {
    WavenumberGrid grid{};
    Index layer = 0;
    Index outputs = 0;
    /// The distance from one output to the next, in periods.
    double step = 0;
    /// The size of the inverse FFT that gives the outputs, or 0 if they lie so close that a chirp transform is shorter.
    Index size = 0;
  };

  [[nodiscard]] Run plan_run(Index layer, std::span<const double> depths) const;

  Sampling sampling_;
  std::array<double, 2> spacing_;
  Medium medium_;
  std::array<Index, 2> fades_;
  bool is_filtered_;
  bool defers_x_;
  double max_aside_;
  Index padded_;
  /// The most bins that one layer's grid may have.
  double bin_limit_;
  Spectrum spectrum_{};
  std::vector<Run> runs_;
};

}  // namespace refocal::stolt
