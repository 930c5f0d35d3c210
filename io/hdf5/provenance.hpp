#pragma once

// What a result records of how it was made.

#include "io/hdf5/writer.hpp"
#include "io/result/content.hpp"

namespace refocal::hdf5 {

inline constexpr const char* kPipelineAttribute = "refocal_pipeline";
inline constexpr const char* kInputAttribute = "refocal_input";
inline constexpr const char* kRunAttribute = "refocal_run";
inline constexpr const char* kPartsAttribute = "refocal_parts";
inline constexpr const char* kShareAttribute = "refocal_share";

/// The group for recorded arrays and the record of the input. MATLAB and matio take no variable from it.
inline constexpr const char* kRecordsGroup = "/#refs#";

/// The dataset of a recorded array. The pipeline has no file's name before the colon.
std::string recorded_array_name(std::size_t number);

/// Returns the names of the input's attributes that could not be copied.
std::vector<std::string> add_provenance(const Writer& writer, hid_t result, const Provenance& provenance);

/// One of those above. Empty if the file lacks it, or is not HDF5.
std::string read_recorded(const std::filesystem::path& file, const char* attribute);

struct RecordedPipeline {
  /// Empty if the file records none.
  std::string toml;
  int format = 0;
};

/// Throws InputError if the HDF5 file cannot be opened.
RecordedPipeline read_recorded_pipeline(const std::filesystem::path& file);

}  // namespace refocal::hdf5
