#pragma once

#include "io/output/output_target.hpp"

namespace refocal::hdf5 {

/// Lets a new result replace a file only if that holds nothing but an earlier result under the same dataset's name,
/// and what Refocal wrote beside it. Its further outputs must be among `outputs`, which are written anew. An empty name
/// stands for the file's one result with all of its outputs.
OutputTarget::Guard guard_for_result(const std::string& dataset, const std::vector<std::string>& outputs = {});

/// The dataset that is the result, in a file that Refocal has laid out. Throws InputError.
std::string result_in(const std::filesystem::path& file);

}  // namespace refocal::hdf5
