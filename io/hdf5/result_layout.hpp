#pragma once

// HDF5 writes only a result's layout. The values go round HDF5 and its lock.

#include <functional>
#include <variant>

#include "io/result/block_cyclic.hpp"
#include "io/result/content.hpp"

namespace refocal::hdf5 {

/// The dataset is /data unless one is named.
inline Address as_result(const Address& address) {
  return {address.file, address.dataset.empty() ? "/data" : address.dataset};
}

struct Dense {};

struct Compressed {
  Codec codec = Codec::gzip;
  Shape chunk;
};

struct InParts {
  BlockCyclic distribution;
  /// Beside the result.
  std::string folder;

  static std::string file_name(Index part);
};

/// In a part for each share, named as in InParts, with a dataset for each of its boxes.
struct InShares {
  Shape shape;
  std::vector<std::vector<Region>> boxes;
  std::string folder;

  static std::string box_name(std::size_t box);
};

using Storage = std::variant<Dense, Compressed, InParts, InShares>;

struct Layout {
  /// In the file, of a dense result's values or else 0, and then of each reading's.
  Shape offsets;
  std::vector<std::string> attributes_left_out;
};

/// Throws InputError if such a result cannot be stored there in that form.
void check_form(const Address& address, const ArraySpec& spec, const ResultForm& form);

/// Makes the file `path`, which is to become `address`.
Layout lay_out(const std::filesystem::path& path, const Address& address, const ResultContent& content,
               const Storage& storage = {});

/// Makes a share's part, with these dense datasets and `stamp` as kShareAttribute. Returns where their values lie.
Shape lay_out_share(const std::filesystem::path& path, const std::vector<std::pair<std::string, ArraySpec>>& datasets,
                    const std::string& stamp);

/// Where a dense result's values lie in a file that has been laid out.
Index offset_of_values(const std::filesystem::path& path, const Address& address);

/// Fills a compressed result. `fetch` gives each chunk by its number, shuffled and compressed.
void add_chunks(const std::filesystem::path& path, const Address& address, const Shape& shape, const Shape& chunk,
                const std::function<Buffer(Index)>& fetch);

}  // namespace refocal::hdf5
