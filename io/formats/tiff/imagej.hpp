#pragma once

#include <optional>

#include "io/formats/tiff/tags.hpp"

namespace refocal::tiff {

/// The lines of "key=value" by which ImageJ describes a file. Nothing for another program's.
std::optional<std::string> imagej_description(const Tags& tags);

/// What follows "key=" at the start of a line.
std::string_view imagej_value(std::string_view description, std::string_view key);

}  // namespace refocal::tiff
