#pragma once

// HDF5 writes only a result's layout. The values go round HDF5 and its lock.

#include <functional>
#include <variant>

#include "io/formats/hdf5/output/writer.hpp"
#include "io/output/block_cyclic.hpp"
#include "io/output/files.hpp"

namespace refocal::hdf5 {

struct Dense {};

/// In chunks that a stream appends.
struct Chunked {};

struct Compressed {
  Codec codec = Codec::gzip;
  Shape chunk;
};

/// An output that is dealt out among parts, each of which has one dataset for it.
struct InParts {
  BlockCyclic distribution;
  /// The name of the folder of parts, which lies beside the result.
  std::string folder;
  std::size_t output = 0;

  static std::string file_name(Index part);
  [[nodiscard]] std::string dataset() const;
};

/// An output of which each share's part holds some boxes, each as a dataset. The parts are named as in InParts.
struct InShares {
  Shape shape;
  std::vector<std::vector<Region>> boxes;
  std::string folder;
  std::size_t output = 0;

  static std::string box_name(std::size_t output, std::size_t box);
};

using Storage = std::variant<Dense, Chunked, Compressed, InParts, InShares>;

/// Makes the file `path`, which is to become `address`, with a kind of storage for each output. The offsets are those
/// of the outputs, with 0 for any that is not dense, and then those of the readings. A dataset that grows has the
/// address of its header there.
LaidOut lay_out(const std::filesystem::path& path, const Address& address, const ResultContent& content,
                const std::vector<Storage>& storage, Growth growth = Growth::none);

using NamedSpecs = std::vector<std::pair<std::string, ArraySpec>>;

/// Makes a part with these dense datasets, and returns where their values lie. A share's part has a stamp.
Shape lay_out_part(const std::filesystem::path& path, const NamedSpecs& datasets, const std::string& stamp = {});

/// Where the values of a dense dataset lie in its file.
Index offset_of_values(const Address& address);

/// Fills a compressed dataset in `path`, which is to become `address`. `fetch` gives each chunk by its number, shuffled
/// and compressed.
void add_chunks(const std::filesystem::path& path, const Address& address, const Shape& shape, const Shape& chunk,
                const std::function<Buffer(Index)>& fetch);

}  // namespace refocal::hdf5
