#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/index.hpp"

namespace refocal {

/// The deepest key that means anything is stage.0.inputs.name.from, or an item of an array of 32 axes in its place.
inline constexpr Index kMaxKeyParts = 40;

struct TomlExcess {
  /// Counted from 1.
  Index line = 1;
  std::string message;
};

/// The first place where TOML is deeper or has more in it than any pipeline needs. toml++ recurses once a level and
/// takes far more memory than the text does, so this must be known before it parses.
std::optional<TomlExcess> find_excess(std::string_view toml);

}  // namespace refocal
