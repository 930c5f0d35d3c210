#include "io/common/codecs.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>

namespace refocal {
namespace {

template <class T, class Free>
auto own_context(T* context, Free free) {
  if (context == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Free>(context, free);
}

/// Calls move(offset among the elements, offset among the shuffled bytes) for each byte.
template <class Move>
void for_each_shuffled(std::size_t element_bytes, std::size_t bytes, Move move) {
  const std::size_t count = bytes / element_bytes;
  const auto sweep = [=](auto width) {
    for (std::size_t element = 0; element < count; ++element) {
      for (std::size_t byte = 0; byte < width; ++byte) move(element * width + byte, byte * count + element);
    }
  };
  // With a width that it knows, the compiler vectorises this.
  switch (element_bytes) {
    case 2: sweep(std::integral_constant<std::size_t, 2>()); break;
    case 4: sweep(std::integral_constant<std::size_t, 4>()); break;
    case 8: sweep(std::integral_constant<std::size_t, 8>()); break;
    default: sweep(element_bytes);
  }
  for (std::size_t rest = count * element_bytes; rest < bytes; ++rest) move(rest, rest);
}

}  // namespace

std::size_t compress(Codec codec, ConstBytes from, Bytes to) {
  if (codec == Codec::gzip) {
    const auto context = own_context(libdeflate_alloc_compressor(kCompressionLevel), libdeflate_free_compressor);
    return libdeflate_zlib_compress(context.get(), from.data(), from.size(), to.data(), to.size());
  }
  const auto context = own_context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kCompressionLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t size = ZSTD_compress2(context.get(), to.data(), to.size(), from.data(), from.size());
  return ZSTD_isError(size) != 0 ? 0 : size;
}

bool decompress(Codec codec, ConstBytes from, Bytes to) {
  if (codec == Codec::zstd) return ZSTD_decompress(to.data(), to.size(), from.data(), from.size()) == to.size();
  const auto context = own_context(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return libdeflate_zlib_decompress(context.get(), from.data(), from.size(), to.data(), to.size(), nullptr) ==
         LIBDEFLATE_SUCCESS;
}

void shuffle_bytes(std::size_t element_bytes, ConstBytes from, Bytes to) {
  for_each_shuffled(element_bytes, from.size(),
                    [source = from.data(), target = to.data()](std::size_t plain, std::size_t shuffled) {
                      target[shuffled] = source[plain];
                    });
}

void unshuffle_bytes(std::size_t element_bytes, ConstBytes from, Bytes to) {
  for_each_shuffled(element_bytes, from.size(),
                    [source = from.data(), target = to.data()](std::size_t plain, std::size_t shuffled) {
                      target[plain] = source[shuffled];
                    });
}

bool has_valid_checksum(ConstBytes bytes) {
  constexpr std::uint64_t kModulus = 65535;
  constexpr std::size_t kBytesWithoutOverflow = kMiB;
  if (bytes.size() < kChecksumBytes) return false;
  const std::size_t size = bytes.size() - kChecksumBytes;
  const auto at = [&](std::size_t index) { return std::to_integer<std::uint64_t>(bytes[index]); };
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (std::size_t index = 0; index < size; sum %= kModulus, sum_of_sums %= kModulus) {
    for (const std::size_t end = std::min(size, index + kBytesWithoutOverflow); index < end; index += 2) {
      sum += 256 * at(index) + (index + 1 < size ? at(index + 1) : 0);
      sum_of_sums += sum;
    }
  }
  // HDF5 before 1.6.3 stored each half with its bytes swapped.
  const auto matches = [&](std::size_t low) {
    const auto half = [&](std::size_t first) { return (at(first + low) + 256 * at(first + 1 - low)) % kModulus; };
    return half(size) == sum && half(size + 2) == sum_of_sums;
  };
  return matches(0) || matches(1);
}

}  // namespace refocal
