#pragma once

#include "ops/fft/line_map.hpp"
#include "stages/focus/sampling.hpp"
#include "stages/focus/stolt/remap_kernel.hpp"

namespace refocal::stolt {

/// Flat layers. The first goes on above depth 0, and the last has no end.
struct Medium {
  std::vector<double> speeds;
  std::vector<double> thicknesses;

  /// The depth from which an echo comes straight back after this time.
  [[nodiscard]] double depth_at(double time) const;
};

struct Scan {
  Sampling sampling;
  /// The traces' spacing along y and x. A line has an axis y of one trace.
  std::array<double, 2> spacing{};
  Medium medium;
  /// The image's depths are evenly spaced, in either direction.
  std::vector<double> depths;
};

/// The grids that a scan's migration needs, and the steps that work along its traces.
class Migration {
 public:
  /// Throws InputError if a grid would be absurdly long.
  explicit Migration(const Scan& scan);

  /// The length of the last axis after `make_remap`: all layers' slots.
  [[nodiscard]] Index slots() const;

  /// The most wavenumbers that any layer has, before they are aliased into slots.
  [[nodiscard]] Index max_bins() const;

  /// Makes the step from time samples to the band's part of their spectra.
  [[nodiscard]] std::shared_ptr<const Step> make_spectra(const ArraySpec& traces) const;

  /// Makes the step from frequency to vertical wavenumber. The `lateral` axes before the last must have been
  /// transformed, and the step applies their 1/N.
  [[nodiscard]] std::shared_ptr<const Step> make_remap(const ArraySpec& spectra, std::size_t lateral) const;

  /// Makes the step from vertical wavenumber to depth.
  [[nodiscard]] std::shared_ptr<const Step> make_descent(const ArraySpec& remapped) const;

 private:
  /// Neighbouring outputs that lie in one layer.
  struct Run {
    WavenumberGrid grid;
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
  Index padded_;
  /// The most bins that one layer's grid may have.
  double bin_limit_;
  Spectrum spectrum_{};
  std::vector<Run> runs_;
};

}  // namespace refocal::stolt
