#pragma once

#include "io/hdf5/writer.hpp"
#include "io/result/content.hpp"

namespace refocal::hdf5 {

/// Copies the attributes of an input's dataset and of its file. Those that are known to hold go to the result and its
/// file, and the others to the record of the input. Returns the names of those that could not be copied.
std::vector<std::string> copy_input_attributes(const Address& input, Likeness likeness, const Writer& writer,
                                               hid_t result);

/// Whether the dataset may have missing or scaled values that runs of format 1 took as they are stored.
bool may_be_read_differently(const Address& input);

}  // namespace refocal::hdf5
