#pragma once

// The two encodings in which Eiger detectors store frames: HDF5's filters bitshuffle and LZ4. Each is a few lines of
// framing round liblz4. Their own code comes only as plugins, which HDF5 runs on one thread and which trust the data.

#include <optional>

#include "io/common/codecs.hpp"

namespace refocal {

struct Bitshuffle {
  enum class Compression : std::uint8_t { none, lz4, zstd };

  std::size_t element_bytes = 1;
  /// 0 stands for the default. Compressed data states its own.
  std::size_t block_elements = 0;
  Compression compression = Compression::none;
};

/// The size that LZ4 blocks, or compressed bitshuffle, claim to decode to.
std::optional<std::size_t> stated_size(ConstBytes from);

/// These return whether `from` was well formed, and filled `to` exactly.
[[nodiscard]] bool decode_bitshuffle(const Bitshuffle& settings, ConstBytes from, Bytes to);
[[nodiscard]] bool decode_lz4_blocks(ConstBytes from, Bytes to);

}  // namespace refocal
