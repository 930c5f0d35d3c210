#pragma once

// What a result holds beside its values, as text, for formats that have no place of their own for it.

#include "io/common/input_array.hpp"
#include "io/output/format.hpp"

namespace refocal {

/// All that goes with one output.
struct Record {
  ResultRecord made;
  /// The name of a further output. It is empty for the main one.
  std::string output;
  /// The output's shape, and an axis for each of its extents.
  Shape shape;
  std::vector<Axis> axes;
  std::vector<Reading> readings;
  std::vector<Provenance::Array> arrays;
};

/// The readings are those of the content, with the values that the run found.
Record record_of(const ResultContent& content, std::size_t output, std::vector<Reading> readings);

/// A JSON object on one line of ASCII, whose first key is refocal_format. Arrays are in Base64.
std::string encode_record(const Record& record);

/// Throws InputError if it is damaged, or from a later release.
Record decode_record(std::string_view json);

/// The name by which an address reaches one of Record::arrays.
inline std::string recorded_array_dataset(std::size_t number) { return "/#refs#/option_" + std::to_string(number); }

/// The coordinates and the readings, under the names that addresses give them.
Catalogue list_recorded(const Record& record);

/// Opens coordinates, a reading or one of Record::arrays. Returns nothing if the address names none.
std::optional<Input> open_recorded(const Record& record, const Address& address);

}  // namespace refocal
