#pragma once

#include "io/input.hpp"

namespace refocal::app {

/// --raw and --offset.
struct RawFlags {
  std::optional<std::string> layout;
  std::optional<std::string> offset;
};

/// What users type for an array: `file[:/dataset][[selection]]`.
struct TypedInput {
  Address address;
  /// It has its brackets, or is empty.
  std::string selection;

  /// A relative file starts in `folder`. Brackets that are part of a name that exists are no selection.
  static TypedInput parse(const std::string& written, const RawFlags& raw = {},
                          const std::filesystem::path& folder = {});

  /// Throws InputError.
  [[nodiscard]] Input open() const;

  /// Returns it as it could be typed, with this as the file's name.
  [[nodiscard]] std::string under_name(const std::filesystem::path& file) const;
};

/// The name of the array in its file. It is /data where the format has no names.
std::string dataset_of(const Input& input);

/// Whether it names a dataset of an HDF5 file, and not that file's bare bytes.
bool is_in_hdf5(const Address& address);

/// The unit that the file gives to the values at an open input's address, if any.
std::string unit_at(const Address& address);

}  // namespace refocal::app
