#include "io/formats/zarr/decoder.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::zarr {

void DecoderChain::add(Decoder decoder, Index max_encoded_bytes) {
  constexpr std::size_t kMaxCodecs = 16;
  if (steps_.size() == kMaxCodecs) throw InputError(text("it has more than {} codecs", kMaxCodecs));
  require_memory(std::max(max_stored_bytes_, max_encoded_bytes));
  steps_.push_back({std::move(decoder), std::exchange(max_stored_bytes_, max_encoded_bytes)});
}

void DecoderChain::decode(ConstBytes stored, Bytes chunk) const {
  Buffer holder;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    Buffer next = index == 0 ? Buffer() : allocate_bytes(steps_[index].max_decoded_bytes);
    stored = steps_[index].decoder(stored, index == 0 ? chunk : bytes_of(next));
    if (stored.data() == next.data()) holder = std::move(next);
  }
  require_size(stored.size(), chunk.size());
  if (stored.data() != chunk.data()) std::ranges::copy(stored, chunk.begin());
}

void require_memory(Index chunk_bytes) {
  // Asking is slow, and a stack may have many arrays.
  if (chunk_bytes <= 256 * kMiB || chunk_bytes <= platform::available_memory()) return;
  throw InputError(
      text("its chunks are decoded whole, and one of {} does not fit in memory", format_bytes(chunk_bytes)));
}

void require_size(std::size_t found, std::size_t expected) {
  if (found != expected) throw DamagedChunk(text("it gives {} bytes instead of {}", found, expected));
}

}  // namespace refocal::zarr
