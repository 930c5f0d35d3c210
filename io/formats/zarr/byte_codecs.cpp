#include "io/formats/zarr/byte_codecs.hpp"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace refocal::zarr {
namespace {

[[noreturn]] void refuse_stream() { throw DamagedChunk("it does not decompress"); }

std::uint32_t little_endian_word(ConstBytes bytes) {
  std::uint32_t word = 0;
  for (std::size_t at = sizeof word; at-- > 0;) word = word << 8U | std::to_integer<std::uint32_t>(bytes[at]);
  return word;
}

template <auto kInflate>
ConstBytes decode_deflate(ConstBytes from, Bytes to) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> context(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!context) throw std::bad_alloc();
  std::size_t size = 0;
  if (kInflate(context.get(), from.data(), from.size(), to.data(), to.size(), &size) != LIBDEFLATE_SUCCESS)
    refuse_stream();
  return to.first(size);
}

ConstBytes decode_zstd(ConstBytes from, Bytes to) {
  const std::size_t size = ZSTD_decompress(to.data(), to.size(), from.data(), from.size());
  if (ZSTD_isError(size) != 0) refuse_stream();
  return to.first(size);
}

/// numcodecs puts the decoded size before a bare block.
ConstBytes decode_lz4(ConstBytes from, Bytes to) {
  constexpr std::size_t kHeaderBytes = 4;
  if (from.size() < kHeaderBytes || from.size() > INT_MAX) refuse_stream();
  const std::size_t size = little_endian_word(from);
  const ConstBytes block = from.subspan(kHeaderBytes);
  if (size > std::min<std::size_t>(to.size(), INT_MAX) ||
      LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()), reinterpret_cast<char*>(to.data()),
                          static_cast<int>(block.size()), static_cast<int>(size)) != static_cast<int>(size))
    refuse_stream();
  return to.first(size);
}

ConstBytes decode_blosc(ConstBytes from, Bytes to) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(from.data(), from.size(), &size) != 0 || size > to.size() ||
      blosc_decompress_ctx(from.data(), to.data(), size, 1) != static_cast<int>(size))
    refuse_stream();
  return to.first(size);
}

/// Table k gives the remainder of a byte that k zero bytes follow, so that eight bytes are taken at a time.
constexpr auto kCrc32cTables = [] {
  constexpr std::uint32_t kCastagnoli = 0x82F63B78;
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1U ^ (remainder & 1U) * kCastagnoli;
      table[byte] = remainder;
    }
  }
  return tables;
}();

std::uint32_t crc32c_of(ConstBytes bytes) {
  std::uint32_t crc = UINT32_MAX;
  while (!bytes.empty()) {
    const std::size_t count = bytes.size() >= kCrc32cTables.size() ? kCrc32cTables.size() : 1;
    std::uint32_t sum = 0;
    for (std::size_t at = 0; at < count; ++at, crc >>= 8U)
      sum ^= kCrc32cTables[count - 1 - at][(crc ^ std::to_integer<std::uint32_t>(bytes[at])) & 0xFFU];
    crc ^= sum;
    bytes = bytes.subspan(count);
  }
  return ~crc;
}

std::uint32_t crc32_of(ConstBytes bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }
std::uint32_t adler32_of(ConstBytes bytes) { return libdeflate_adler32(1, bytes.data(), bytes.size()); }

[[noreturn]] void refuse_checksum() { throw DamagedChunk("its checksum is wrong"); }

Decoder checksum_decoder(std::uint32_t (*checksum)(ConstBytes), bool is_at_start) {
  return [=](ConstBytes from, Bytes /*to*/) {
    if (from.size() < kChecksumBytes) refuse_checksum();
    const ConstBytes content = from.subspan(is_at_start ? kChecksumBytes : 0, from.size() - kChecksumBytes);
    if (checksum(content) != little_endian_word(is_at_start ? from : from.last(kChecksumBytes))) refuse_checksum();
    return content;
  };
}

ConstBytes decode_fletcher32(ConstBytes from, Bytes /*to*/) {
  if (!has_valid_checksum(from)) refuse_checksum();
  return from.first(from.size() - kChecksumBytes);
}

Decoder shuffle_decoder(const Json& configuration) {
  constexpr Index kUsualBytes = 4;
  const Json& given = member(configuration, "elementsize");
  if (!given.is_null() && !given.is_number_integer()) refuse_member(configuration, "elementsize");
  const Index element_bytes = given.is_null() ? kUsualBytes : std::max<Index>(given.get<Index>(), 1);
  return [element_bytes](ConstBytes from, Bytes to) -> ConstBytes {
    if (from.size() > to.size()) require_size(from.size(), to.size());
    unshuffle_bytes(element_bytes, from, to);
    return to.first(from.size());
  };
}

Decoder find_decompressor(std::string_view name) {
  if (name == "blosc") return decode_blosc;
  if (name == "zstd") return decode_zstd;
  if (name == "gzip") return decode_deflate<libdeflate_gzip_decompress>;
  if (name == "zlib") return decode_deflate<libdeflate_zlib_decompress>;
  return name == "lz4" ? decode_lz4 : nullptr;
}

Decoder find_checksum(std::string_view name, const Json& configuration) {
  const Json& location = member(configuration, "location");
  if (name == "crc32c") return checksum_decoder(crc32c_of, location == "start");
  if (name == "crc32") return checksum_decoder(crc32_of, location != "end");
  if (name == "adler32") return checksum_decoder(adler32_of, location != "end");
  return name == "fletcher32" ? decode_fletcher32 : nullptr;
}

}  // namespace

bool try_add_byte_codec(std::string_view name, const Json& configuration, DecoderChain& chain) {
  const Index bytes = chain.max_stored_bytes();
  if (Decoder decompressor = find_decompressor(name)) {
    chain.add(std::move(decompressor), bytes + bytes / 4 + 4 * kKiB);  // None adds this much to noise.
  } else if (Decoder checksum = find_checksum(name, configuration)) {
    chain.add(std::move(checksum), bytes + Index{kChecksumBytes});
  } else if (name == "shuffle") {
    chain.add(shuffle_decoder(configuration), bytes);
  } else {
    return false;
  }
  return true;
}

}  // namespace refocal::zarr
