#pragma once

#include <filesystem>

#include "apps/refocal/commands.hpp"

namespace refocal::app {

/// The demo of a stream, in which a simulated camera writes a file and a run follows it.
struct LiveScene {
  static constexpr const char* kName = "live";
  static constexpr const char* kSummary = "A camera's holograms, focused while it records them";

  explicit LiveScene(const std::filesystem::path& folder);

  /// The pipeline's file must be there. It replaces the other files, and seals them.
  void play(const Overrides& overrides) const;

  std::filesystem::path pipeline;
  std::filesystem::path recording;
  std::filesystem::path result;
  std::filesystem::path picture;
};

}  // namespace refocal::app
