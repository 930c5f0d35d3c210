#pragma once

// librefocal keeps HDF5 out of its host's process, so it has the command read and write datasets for it. An array
// passes between the two as this header, and then its bytes.

#include <algorithm>
#include <array>

#include "engine/core/array_spec.hpp"
#include "engine/core/error.hpp"

namespace refocal {

struct WireHeader {
  using Version = std::array<char, 16>;

  Version version{REFOCAL_VERSION};
  Index scalar = 0;
  Index complex = 0;
  Index rank = 0;
  std::array<Index, kMaxAxes> shape{};
  /// Between a header from the command and its bytes come the names of the files that it reads, each ended by a null.
  Index names_bytes = 0;

  static WireHeader of(const ArraySpec& spec) {
    REFOCAL_CHECK(std::ssize(spec.shape) <= kMaxAxes);
    WireHeader header{.scalar = static_cast<Index>(spec.dtype.scalar),
                      .complex = spec.dtype.complex ? 1 : 0,
                      .rank = std::ssize(spec.shape)};
    std::ranges::copy(spec.shape, header.shape.begin());
    return header;
  }

  [[nodiscard]] ArraySpec spec() const {
    const bool known = scalar >= 0 && scalar <= static_cast<Index>(Scalar::float64) && rank >= 0 && rank <= kMaxAxes;
    if (version != WireHeader{}.version || !known)
      throw RunError("librefocal and the refocal command are of different versions");
    return {{shape.begin(), shape.begin() + rank}, {static_cast<Scalar>(scalar), complex != 0}};
  }
};

}  // namespace refocal
