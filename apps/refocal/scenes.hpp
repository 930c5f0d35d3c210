#pragma once

// The scenes of `refocal demo`: what each simulates, which pipeline it runs, and how it is pictured.

#include "preview/preview.hpp"
#include "simulate/scan.hpp"

namespace refocal::app {

/// One half of a scene's picture.
struct Panel {
  /// Without one, the panel is left out.
  std::string title;
  View view;
};

struct Scene {
  std::string name;
  std::string summary;
  simulate::Scan (*simulate)();
  Panel before;
  Panel after;
  /// Each scene has names of its own, so that they can share a folder.
  std::string scan_file = name + "-scan.h5";
  std::string result_file = name + "-focused.h5";
  std::string picture_file = name + "-before-after.png";

  /// The text of its file in data/.
  [[nodiscard]] std::string_view pipeline() const;
};

/// In the order of the gallery.
std::vector<Scene> scenes();

/// Throws InputError.
Scene find_scene(const std::string& name);

}  // namespace refocal::app
