#include <array>

#include "simulate/random.hpp"
#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

/// The optical depth of the retina's surface, which has a pit in the middle.
double retina_surface(double x) { return 0.25e-3 + 0.03 * x + 0.22e-3 * gaussian(x, 0.28e-3); }

/// The surface is rough by half a wavelength, and below it lie layers of random scatterers.
std::vector<Scatterer> retina_at(double x, Random& random) {
  struct Layer {
    /// Where it ends, as a share of the way from the surface to the pigment epithelium.
    double bottom;
    double strength;
  };
  constexpr std::array<Layer, 9> kLayers{{{0.12, 0.5},
                                          {0.35, 0.2},
                                          {0.47, 0.05},
                                          {0.57, 0.2},
                                          {0.82, 0.03},
                                          {0.87, 0.6},
                                          {0.93, 0.1},
                                          {1, 0.8},
                                          {1.3, 0.15}}};
  const double top = retina_surface(x);
  const double thickness = 0.75e-3 + 0.03 * x - top;
  std::vector<Scatterer> scatterers{{{0, 0, top + random.uniform(0, 420e-9)}, 4}};
  for (double depth = top + 4e-6; const Layer& layer : kLayers) {
    while (depth < top + layer.bottom * thickness) {
      scatterers.push_back({{0, 0, depth}, random.normal(layer.strength)});
      depth += random.uniform(0, 8e-6);
    }
  }
  return scatterers;
}

}  // namespace

Scan oct() {
  constexpr Index kPixels = 512;
  constexpr double kShortest = 800e-9;
  constexpr double kLongest = 880e-9;
  const auto dispersion_at = [](double wavenumber) { return 40 * std::pow(wavenumber * 840e-9 - 1, 2) / 0.01; };
  // The spectrometer's pixels are evenly spaced in wavelength, and the first has the longest.
  const Axis pixels{"wavelength", "m", evenly(kLongest, kShortest, kPixels)};
  const Axis along{"x", "m", evenly(-1e-3, 1e-3, 256)};
  Random random;
  std::vector<double> counts;
  std::vector<double> surface;
  for (const double x : along.coordinates) {
    surface.push_back(retina_surface(x));
    const std::vector<Scatterer> scatterers = retina_at(x, random);
    for (const double wavelength : pixels.coordinates) {
      const double dispersion = dispersion_at(1 / wavelength);
      // A reflection within the instrument adds the same fringes to each line.
      double fringes = 3 * std::cos(kTwoPi * 2 * 0.12e-3 / wavelength);
      for (const auto& [at, strength] : scatterers)
        fringes += strength * std::cos(kTwoPi * 2 * at.z / wavelength - dispersion);
      counts.push_back(random.photons(4e4 * gaussian(wavelength - 840e-9, 30e-9) * (1 + 0.02 * fringes)));
    }
  }
  std::vector<double> places;
  std::vector<double> dispersion;
  for (const double wavenumber : evenly(1 / kLongest, 1 / kShortest, kPixels)) {
    places.push_back((kLongest - 1 / wavenumber) / (kLongest - kShortest) * (kPixels - 1));
    dispersion.push_back(dispersion_at(wavenumber));
  }
  Scan scan = record({along, pixels}, counts, Scalar::uint16);
  scan.beside = {list_of("positions", "", places), list_of("dispersion", "rad", dispersion),
                 list_of("surface", "m", surface)};
  return scan;
}

}  // namespace refocal::simulate::scenes
