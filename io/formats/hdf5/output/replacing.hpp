#pragma once

#include "io/output/output_target.hpp"

namespace refocal::hdf5 {

/// Lets a new result replace a file only if that holds nothing but an earlier result under the same dataset's name,
/// and what Refocal wrote beside it, such as further outputs. An empty name stands for the file's one result, as it
/// does for an input.
OutputTarget::Guard guard_for_result(const std::string& dataset);

/// The dataset that is the result, in a file that Refocal has laid out. Throws InputError.
std::string result_in(const std::filesystem::path& file);

}  // namespace refocal::hdf5
