#pragma once

// What a result records of how it was made.

#include "io/formats/hdf5/output/writer.hpp"
#include "io/output/content.hpp"

namespace refocal::hdf5 {

inline constexpr const char* kPipelineAttribute = "refocal_pipeline";
inline constexpr const char* kInputAttribute = "refocal_input";
inline constexpr const char* kRunAttribute = "refocal_run";
inline constexpr const char* kPartsAttribute = "refocal_parts";
inline constexpr const char* kShareAttribute = "refocal_share";

/// The group for recorded arrays and the record of the input. MATLAB and matio take no variable from it.
inline constexpr const char* kRecordsGroup = "/#refs#";

/// The dataset that holds one of Provenance::arrays.
std::string recorded_array_name(std::size_t number);

/// `datasets` are those of the outputs. Returns the names of the input's attributes that could not be copied.
std::vector<std::string> add_provenance(const Writer& writer, const std::vector<Handle>& datasets,
                                        const ResultContent& content);

/// The value of one of the attributes above. It is empty if the file lacks it, or is not HDF5.
std::string read_recorded(const std::filesystem::path& file, const char* attribute);

}  // namespace refocal::hdf5
