#pragma once

#include "io/formats/hdf5/output/writer.hpp"
#include "io/output/content.hpp"

namespace refocal::hdf5 {

/// Copies the attributes of an input's dataset and of its file. Those that are known to hold go to the outputs'
/// datasets and the result's file. Those that do not hold for the main output go to the record of the input. Returns
/// the names of those that could not be copied.
std::vector<std::string> copy_input_attributes(const Address& input, const std::vector<OutputArray>& outputs,
                                               const Writer& writer, const std::vector<Handle>& datasets);

/// Whether the dataset may have missing or scaled values that runs of format 1 took as they are stored.
bool may_be_read_differently(const Address& input);

/// An attribute of a result's file, group or dataset that Refocal has neither made nor copied. Format 1 does not say
/// which it copied. Throws InputError.
std::optional<std::string> find_added_attribute(hid_t object);

}  // namespace refocal::hdf5
