#pragma once

// The filters that Refocal runs itself, byte for byte as HDF5 does. Any thread may call these.

#include <span>

#include "engine/core/buffer.hpp"

namespace refocal {

enum class Codec : std::uint8_t { gzip, zstd };

/// Noisy samples gain little from a longer search.
inline constexpr int kCompressionLevel = 1;

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

inline Bytes bytes_of(const Buffer& buffer) { return {buffer.data(), static_cast<std::size_t>(buffer.bytes())}; }

/// No codec adds more than this to noise.
inline Index max_compressed_bytes(Index bytes) { return bytes + bytes / 16 + kKiB; }

/// Returns how much of `to` it filled, or 0 if that is too small.
std::size_t compress(Codec codec, ConstBytes from, Bytes to);

/// Whether `from` was intact, and filled `to` exactly.
[[nodiscard]] bool decompress(Codec codec, ConstBytes from, Bytes to);

/// Puts the first bytes of all elements first, then their second bytes, and so on; and back.
void shuffle_bytes(std::size_t element_bytes, ConstBytes from, Bytes to);
void unshuffle_bytes(std::size_t element_bytes, ConstBytes from, Bytes to);

inline constexpr std::size_t kChecksumBytes = 4;

/// Whether the bytes end in the Fletcher-32 checksum of the rest.
[[nodiscard]] bool has_valid_checksum(ConstBytes bytes);

}  // namespace refocal
