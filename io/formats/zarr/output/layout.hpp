#pragma once

// What lies where in a result. Each output is a group with its values in the array "0", and an array for each known
// axis. The main output's group is the store itself, and also has the readings, the other groups and the record.

#include "io/formats/zarr/node.hpp"
#include "io/output/format.hpp"

namespace refocal::zarr {

/// The paths of the outputs' values, without a first slash.
std::vector<std::string> output_paths(const ResultContent& content);

/// The group of one of Provenance::arrays.
std::string recorded_array_path(std::size_t number);

/// Makes the store, with all but the chunks of the outputs and the readings. `tiles` has the shape in which each output
/// will be written, and `parts` is as in ShareFormat::lay_out_joining.
void lay_out(const std::filesystem::path& store, const ResultOrder& order, const std::vector<Shape>& tiles,
             const std::string& parts = {});

/// What lay_out has noted in a store. All is empty if another program made it.
struct StoreRecord {
  ResultRecord made;
  /// The folders of the arrays that a run fills.
  std::vector<std::filesystem::path> outputs;
  std::vector<std::filesystem::path> readings;
  std::string parts;
};

/// Throws InputError if the store cannot be opened, or is from a later release.
StoreRecord read_store_record(const std::filesystem::path& store);

}  // namespace refocal::zarr
