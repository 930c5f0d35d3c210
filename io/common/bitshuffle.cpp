#include "io/common/bitshuffle.hpp"

#include <lz4.h>

#include <algorithm>
#include <array>

namespace refocal {
namespace {

/// A header has the decoded size and a block's size, and each block starts with its stored length. All are big-endian.
constexpr std::size_t kTotalSizeBytes = 8;
constexpr std::size_t kBlockSizeBytes = 4;
/// Bits are transposed in squares of this side, so a block has a multiple of it in elements.
constexpr std::size_t kSquare = 8;

std::optional<ConstBytes> take_bytes(ConstBytes& from, std::size_t count) {
  if (count > from.size()) return std::nullopt;
  return std::exchange(from, from.subspan(count)).first(count);
}

std::optional<std::size_t> take_big_endian(ConstBytes& from, std::size_t width) {
  const std::optional<ConstBytes> digits = take_bytes(from, width);
  if (!digits) return std::nullopt;
  std::size_t number = 0;
  for (const std::byte digit : *digits) number = number << 8U | std::to_integer<std::size_t>(digit);
  return number;
}

/// Returns the size of a block, or nothing unless the header states this total.
std::optional<std::size_t> take_blocks_header(ConstBytes& from, std::size_t total) {
  return take_big_endian(from, kTotalSizeBytes) == total ? take_big_endian(from, kBlockSizeBytes) : std::nullopt;
}

std::optional<ConstBytes> take_stored_block(ConstBytes& from) {
  const std::optional<std::size_t> length = take_big_endian(from, kBlockSizeBytes);
  return length ? take_bytes(from, *length) : std::nullopt;
}

bool decode_lz4_block(ConstBytes from, Bytes to) {
  return std::max(from.size(), to.size()) <= LZ4_MAX_INPUT_SIZE &&
         LZ4_decompress_safe(reinterpret_cast<const char*>(from.data()), reinterpret_cast<char*>(to.data()),
                             static_cast<int>(from.size()), static_cast<int>(to.size())) == std::ssize(to);
}

/// Exchanges the two off-diagonal quarters of every square of 2 * kStep bits.
template <unsigned kStep, std::uint8_t kMask>
void swap_bit_quarters(std::array<std::uint8_t, kSquare>& rows) {
  for (unsigned pair = 0; pair < kSquare / 2; ++pair) {
    const unsigned upper = pair / kStep * 2 * kStep + pair % kStep;
    const auto differing = static_cast<std::uint8_t>((rows[upper] >> kStep ^ rows[upper + kStep]) & kMask);
    rows[upper + kStep] ^= differing;
    rows[upper] ^= static_cast<std::uint8_t>(differing << kStep);
  }
}

/// `from` has eight rows, of which row k holds bit k of each byte of `to`. The compiler vectorises this across columns.
void join_bit_rows(const std::byte* __restrict from, std::byte* __restrict to, std::size_t columns) {
  for (std::size_t column = 0; column < columns; ++column) {
    std::array<std::uint8_t, kSquare> square{};
    for (std::size_t row = 0; row < kSquare; ++row)
      square[row] = std::to_integer<std::uint8_t>(from[row * columns + column]);
    swap_bit_quarters<4, 0x0F>(square);
    swap_bit_quarters<2, 0x33>(square);
    swap_bit_quarters<1, 0x55>(square);
    for (std::size_t row = 0; row < kSquare; ++row) to[column * kSquare + row] = std::byte{square[row]};
  }
}

void unshuffle_bits(std::size_t element_bytes, ConstBytes from, Bytes scratch, Bytes to) {
  const std::size_t elements = to.size() / element_bytes;
  const Bytes planes = element_bytes == 1 ? to : scratch.first(to.size());
  for (std::size_t first = 0; first < to.size(); first += elements)
    join_bit_rows(&from[first], &planes[first], elements / kSquare);
  if (element_bytes > 1) unshuffle_bytes(element_bytes, planes, to);
}

std::size_t default_block_elements(std::size_t element_bytes) {
  constexpr std::size_t kUsualBytes = 8192;
  constexpr std::size_t kMinElements = 128;
  return std::max(kUsualBytes / element_bytes / kSquare * kSquare, kMinElements);
}

/// Returns the next block's shuffled bits, which are as many as `room` holds, and lie there if they were compressed.
std::optional<ConstBytes> take_shuffled_bits(Bitshuffle::Compression compression, ConstBytes& from, Bytes room) {
  if (compression == Bitshuffle::Compression::none) return take_bytes(from, room.size());
  const std::optional<ConstBytes> stored = take_stored_block(from);
  if (!stored) return std::nullopt;
  const bool is_intact = compression == Bitshuffle::Compression::lz4 ? decode_lz4_block(*stored, room)
                                                                     : decompress(Codec::zstd, *stored, room);
  return is_intact ? std::optional<ConstBytes>(room) : std::nullopt;
}

}  // namespace

std::optional<std::size_t> stated_size(ConstBytes from) { return take_big_endian(from, kTotalSizeBytes); }

bool decode_bitshuffle(const Bitshuffle& settings, ConstBytes from, Bytes to) {
  const std::size_t width = settings.element_bytes;
  if (width == 0 || to.size() % width != 0) return false;
  std::size_t block = settings.block_elements;
  if (settings.compression != Bitshuffle::Compression::none) {
    const std::optional<std::size_t> block_bytes = take_blocks_header(from, to.size());
    if (!block_bytes) return false;
    block = *block_bytes / width;
  }
  if (block == 0) block = default_block_elements(width);
  if (block % kSquare != 0) return false;

  // The last block may be shorter, and the few elements that fill no square follow it as they are.
  const auto next_block_bytes = [&] { return std::min(block, to.size() / width / kSquare * kSquare) * width; };
  const Buffer bits = allocate_bytes(static_cast<Index>(next_block_bytes()));
  const Buffer scratch = allocate_bytes(bits.bytes());
  while (const std::size_t size = next_block_bytes()) {
    const auto shuffled = take_shuffled_bits(settings.compression, from, bytes_of(bits).first(size));
    if (!shuffled) return false;
    unshuffle_bits(width, *shuffled, bytes_of(scratch), to.first(size));
    to = to.subspan(size);
  }
  const std::optional<ConstBytes> rest = take_bytes(from, to.size());
  if (rest) std::ranges::copy(*rest, to.begin());
  return rest.has_value();
}

bool decode_lz4_blocks(ConstBytes from, Bytes to) {
  const std::size_t block_bytes = take_blocks_header(from, to.size()).value_or(0);
  if (block_bytes == 0) return false;
  while (!to.empty()) {
    const Bytes block = to.first(std::min(block_bytes, to.size()));
    const std::optional<ConstBytes> stored = take_stored_block(from);
    if (!stored) return false;
    // A block that would not shrink is stored as it is.
    if (stored->size() == block.size()) {
      std::ranges::copy(*stored, block.begin());
    } else if (!decode_lz4_block(*stored, block)) {
      return false;
    }
    to = to.subspan(block.size());
  }
  return true;
}

}  // namespace refocal
