#pragma once

#include <functional>
#include <vector>

#include "engine/core/error.hpp"
#include "io/common/codecs.hpp"

namespace refocal::zarr {

/// Its message says what is wrong with a chunk's bytes, but not which chunk that is.
class DamagedChunk : public RunError {
 public:
  using RunError::RunError;
};

/// Undoes one codec. It returns the decoded bytes, which are the start of `to` or a part of `from`, or throws
/// DamagedChunk. Threads call it at once.
using Decoder = std::function<ConstBytes(ConstBytes from, Bytes to)>;

/// Undoes all the codecs of a chunk.
class DecoderChain {
 public:
  explicit DecoderChain(Index chunk_bytes) : chunk_bytes_(chunk_bytes), max_stored_bytes_(chunk_bytes) {}

  /// Adds the codec that a writer applies next, and which gives at most `max_encoded_bytes`.
  void add(Decoder decoder, Index max_encoded_bytes);

  /// Whether a chunk is stored as it lies in memory.
  [[nodiscard]] bool is_empty() const { return steps_.empty(); }
  [[nodiscard]] Index chunk_bytes() const { return chunk_bytes_; }
  [[nodiscard]] Index max_stored_bytes() const { return max_stored_bytes_; }

  /// Fills `chunk`, which has chunk_bytes. Throws DamagedChunk.
  void decode(ConstBytes stored, Bytes chunk) const;

 private:
  struct Step {
    Decoder decoder;
    Index max_decoded_bytes = 0;
  };

  Index chunk_bytes_;
  Index max_stored_bytes_;
  std::vector<Step> steps_;
};

/// Throws InputError if a chunk of this size cannot be held.
void require_memory(Index chunk_bytes);

/// Throws DamagedChunk unless the two are equal.
void require_size(std::size_t found, std::size_t expected);

}  // namespace refocal::zarr
