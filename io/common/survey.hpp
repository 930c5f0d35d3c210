#pragma once

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// What a look at an array shows, while another program adds frames to it along its first axis.
struct Survey {
  /// What the fact that a frame has storage says of whether it is written.
  enum class Proof : std::uint8_t {
    /// Nothing, as the storage may have been set aside.
    none,
    /// It is written, if the storage has been seen to grow and never to be filled later.
    if_growing,
    /// It is written, unless storage has been seen to be filled later.
    likely,
    /// It is written, since Refocal has published it.
    certain,
  };

  /// The numbers as they are stored, with all frames that the file claims.
  std::unique_ptr<Source> values;
  /// The element that stands for what was never written. It is empty if that is zero.
  std::vector<std::byte> fill;
  /// How many frames from the start have all of their storage.
  Index stored = 0;
  /// Whether more frames may have it, which a further survey would count.
  bool is_partial = false;
  Proof proof = Proof::none;
  /// Whether a frame lies in several chunks that the writer fills in place, in an order of its own.
  bool is_filled_in_tiles = false;
  /// Whether the file says that no more frames will come.
  bool is_closed = false;
  /// What follows the last whole frame.
  Index stray_bytes = 0;
};

}  // namespace refocal
