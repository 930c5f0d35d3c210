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

/// How a recorded pipeline names an array that lies in the same file: with no file's name before the colon.
std::string recorded_array_address(std::size_t number);

/// Returns the names of the input's attributes that could not be copied.
std::vector<std::string> add_provenance(const Writer& writer, hid_t result, const Provenance& provenance);

/// One of those above. Empty if the file lacks it, or is not HDF5.
std::string read_recorded(const std::filesystem::path& file, const char* attribute);

}  // namespace refocal::hdf5
