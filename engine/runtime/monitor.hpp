#pragma once

#include <array>
#include <string_view>

#include "engine/core/index.hpp"
#include "engine/core/interface.hpp"

namespace refocal {

enum class Phase : std::uint8_t { read, upload, compute, download, write };

inline constexpr std::array kPhases{Phase::read, Phase::upload, Phase::compute, Phase::download, Phase::write};

constexpr std::string_view name_of(Phase phase) {
  constexpr std::array<std::string_view, kPhases.size()> kNames{"read", "H2D", "compute", "D2H", "write"};
  return kNames.at(static_cast<std::size_t>(phase));
}

/// When one chunk was in one phase, on the clock of now(). Device phases are timed by events.
struct Span {
  Phase phase = Phase::read;
  Index chunk = 0;
  Index stream = 0;
  double begin = 0;
  double end = 0;
  /// The host thread that did a read or a write. Its number stays the same for the life of the process.
  Index thread = -1;
};

/// Watches a run, on the thread that started it. A method that throws stops the run, which rethrows.
class Monitor : public Interface {
 public:
  /// This is called as chunks finish, and also while the run waits, so that it can be stopped.
  virtual void progress(Index /*chunks_done*/, Index /*chunks*/) {}

  /// Each device's spans come in the order of their chunks.
  virtual void span(const Span& /*span*/) {}
};

}  // namespace refocal
