#include "apps/refocal/scenes.hpp"

#include <algorithm>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "simulate/scenes.hpp"

namespace refocal::app {
namespace {

namespace simulated = simulate::scenes;

View between(double low, double high, const char* unit = "", std::vector<Index> axes = {}) {
  return {.axes = std::move(axes), .shading = {.scale = Scale::grey, .limits = {{low, high}}, .unit = unit}};
}

std::vector<Scene> scenes_with_light() {
  const View from_above{.axes = {1, 2}, .projection = Projection::max};
  return {
      {.name = "hologram",
       .summary = "Digital holography: denoises a series of holograms, and focuses them",
       .simulate = simulated::hologram,
       .before = {"One frame at the camera"},
       .after = {"The same frame in focus"},
       .scan_file = "holograms.h5",
       .result_file = "focused.h5",
       .picture_file = "before-after.png"},
      {"twin_image",
       "In-line holography: reconstructs an object without its twin image",
       simulated::twin_image,
       {"The hologram"},
       {"The object's amplitude", between(0, 1.1)}},
      {"point_source",
       "Lensless holography: reconstructs specks in the light of a pinhole",
       simulated::point_source,
       {"The hologram"},
       {"The specks", between(0.2, 1.1)}},
      {"off_axis",
       "Off-axis holography: gives the phase of red blood cells",
       simulated::off_axis,
       {"The hologram"},
       {"The phase", between(-0.1, 1.7, "rad")}},
      {"cell_phase",
       "Phase imaging: finds the focus of a cell, and unwraps its phase",
       simulated::cell_phase,
       {"The wrapped phase, out of focus", {.phase = true}},
       {"The unwrapped phase, in focus", {.shading = {.unit = "rad"}}}},
      {"deconvolution",
       "Fluorescence microscopy: sharpens a confocal stack",
       simulated::deconvolution,
       {"The stack from above", from_above},
       {"After deconvolution", from_above}},
      {"oct",
       "Optical coherence tomography: turns spectra into a B-scan of a retina",
       simulated::oct,
       {"The spectra", {.axes = {1, 0}}},
       {"The B-scan", between(75, 105, "dB")}},
      {"flat_field",
       "X-ray imaging: corrects projections with dark and flat frames",
       simulated::flat_field,
       {"One raw projection"},
       {"The attenuation"}},
      {"paganin",
       "X-ray phase contrast: gives the thickness of plastic balls",
       simulated::paganin,
       {"The image at the detector"},
       {"The thickness", {.shading = {.unit = "m"}}}},
  };
}

std::vector<Scene> scenes_with_echoes() {
  const View time_down{.axes = {-1, -2}};
  // One strong echo would leave the others faint.
  const View clipped{.axes = time_down.axes, .shading = {.percentile = 1}};
  return {
      {"plane_waves",
       "Medical ultrasound: compounds plane waves into a B-mode image",
       simulated::plane_waves,
       {"One wave's traces", clipped},
       {"The B-mode image"}},
      {"doppler",
       "Colour Doppler: gives the velocity of blood in two vessels",
       simulated::doppler,
       {"One wave's traces", time_down},
       {"Velocity towards the probe", {.shading = {.unit = "m/s"}}}},
      {"photoacoustics",
       "Photoacoustics: images vessels inside a ring of receivers",
       simulated::photoacoustics,
       {"The traces", clipped},
       {"The vessels"}},
      {"ring",
       "Ultrasound tomography: images a slice inside a ring of elements",
       simulated::ring,
       {"One source's traces", time_down},
       {"The slice"}},
      {"tomography",
       "Ultrasound tomography: images a volume inside a bowl of elements",
       simulated::tomography,
       {"One source's traces", time_down},
       {"The volume from above", {.axes = {0, 1}, .projection = Projection::max}}},
      {"ultrasound",
       "Immersion testing: focuses a line scan through water into a flat block",
       simulated::ultrasound,
       {"The traces", clipped},
       {"The image"}},
      {"immersion",
       "Immersion testing: focuses a matrix capture through water into a round bar",
       simulated::immersion,
       {"One source's traces", time_down},
       {"The image"}},
      {"ground_radar",
       "Ground-penetrating radar: migrates a radargram of buried pipes",
       simulated::ground_radar,
       {"The radargram", {.axes = time_down.axes, .shading = {.percentile = 4}, .longest_side = 400}},
       {"The migrated section"}},
      {"radar",
       "Synthetic aperture radar: focuses a phase history on the ground",
       simulated::radar,
       {"The phase history"},
       {"The image", {.decibels = 35}}},
      {"fmcw",
       "FMCW radar: turns beat signals into a map of range and velocity",
       simulated::fmcw,
       {"The beat signals"},
       {"The range-Doppler map", between(80, 130, "dB")}},
      {"spectrogram",
       "Sound and vibration: turns a recording into a spectrogram",
       simulated::spectrogram,
       {},
       {"The spectrogram", between(-75, -5, "dB", {1, 0})}},
  };
}

}  // namespace

std::string_view Scene::pipeline() const {
  static const std::map<std::string_view, std::string_view> pipelines{
#include "pipelines.inc"
  };
  return pipelines.at(name);
}

std::vector<Scene> scenes() {
  std::vector<Scene> all = scenes_with_light();
  std::ranges::move(scenes_with_echoes(), std::back_inserter(all));
  return all;
}

Scene find_scene(const std::string& name) {
  std::vector<std::string> names;
  for (const Scene& scene : scenes()) {
    if (scene.name == name) return scene;
    names.push_back(scene.name);
  }
  const std::optional<std::string> meant = nearest(name, names);
  throw InputError(text("there is no scene named {}; {}refocal demo --list shows them all", name,
                        meant ? text("did you mean {}? ", *meant) : ""));
}

}  // namespace refocal::app
