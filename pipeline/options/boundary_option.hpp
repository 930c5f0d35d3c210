#pragma once

#include <algorithm>

#include "engine/core/boundary.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// Its words are in the order of Boundary.
inline Option boundary_option() {
  return {.name = "boundary",
          .kind = Option::Kind::choice,
          .help = R"(how the data [continues beyond its edges](index.md#boundaries). `"symmetric"` mirrors it )"
                  R"(with the edge sample repeated, and `"reflect"` mirrors it without)",
          .words = {"zero", "replicate", "symmetric", "reflect", "circular"}};
}

/// The row for `boundary` with another default, which goes first, and its own help. It is read with read_boundary.
inline Option boundary_option(Boundary fallback, std::string help) {
  Option option = boundary_option();
  option.help = std::move(help);
  const auto word = option.words.begin() + static_cast<Index>(fallback);
  std::rotate(option.words.begin(), word, word + 1);
  return option;
}

inline Boundary read_boundary(const Options& options) {
  return static_cast<Boundary>(as_choice(options["boundary"], boundary_option().words));
}

}  // namespace refocal
