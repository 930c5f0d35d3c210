#pragma once

// Arrays in files of any format. A file's content says which it has, never its name.

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/catalogue.hpp"

namespace refocal {

struct Input {
  std::unique_ptr<Source> source;
  /// With the dataset named, where the format has names.
  Address address;
  /// One for each of the array's.
  std::vector<Axis> axes;
  /// All that it draws on: also through links, and as virtual or external storage.
  std::vector<std::filesystem::path> files;
  /// What a user should know of how it is read.
  std::vector<std::string> warnings;
};

/// Opens the dataset named, or else the file's one obvious array. Throws InputError.
Input open_input(const Address& address);

/// All that lies at or below the address. Throws InputError.
Catalogue list_arrays(const Address& address);

}  // namespace refocal
