#pragma once

#include <memory>

#include "engine/runtime/chunked_file.hpp"

namespace refocal {

/// An array of our own, which one pass writes and later ones read.
struct Store {
  Buffer memory;
  std::shared_ptr<Source> source;
  std::shared_ptr<Sink> sink;
};

Store make_memory_store(const ArraySpec& spec);
Store make_file_store(const ChunkedFile& file);

/// A box of an array, and the file that has it.
struct StoredBox {
  Region box;
  ChunkedFile file;
};

/// Reads an array that the boxes cover between them.
std::shared_ptr<Source> make_joined_source(const ArraySpec& spec, std::vector<StoredBox> boxes);

/// Writes to two sinks, as is needed for a result that a later pass also reads.
std::shared_ptr<Sink> make_tee(Sink& first, std::shared_ptr<Sink> second);

}  // namespace refocal
