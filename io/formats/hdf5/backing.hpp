#pragma once

// Where a dataset's values lie. HDF5 itself gives fill values for a virtual source or an external file that it cannot
// read, and no error.

#include "io/common/address.hpp"
#include "io/common/missing_parts.hpp"
#include "io/formats/hdf5/direct_source.hpp"
#include "io/sources/mosaic.hpp"

namespace refocal::hdf5 {

struct Backing {
  struct Member {
    Address address;
    Shape shape;
    /// Tells its file from one that has since taken the name.
    std::uint64_t file_number = 0;
    /// With this, it can be opened again without HDF5.
    std::optional<DenseValues> dense;
  };

  /// All that hold its values.
  std::vector<std::filesystem::path> files;
  std::vector<MissingPart> missing;
  /// The sources of a virtual dataset, and their places in it.
  std::vector<Member> members;
  std::vector<MosaicTile> tiles;
  /// Whether the tiles stand for all its mappings. If not, HDF5 has to read it.
  bool is_mosaic = false;
  /// Those of its files that a SWMR writer has open.
  std::vector<std::filesystem::path> growing_files;
};

/// Throws InputError if no part of the dataset can be read, as for a missing filter.
Backing find_backing(hid_t dataset);

/// Throws InputError unless H5Dread would give all of the dataset rightly.
void check_storage(hid_t dataset);

}  // namespace refocal::hdf5
