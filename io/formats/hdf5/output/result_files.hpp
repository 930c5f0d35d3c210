#pragma once

#include "io/output/files.hpp"

namespace refocal::hdf5 {

/// The files of a result that one process writes. The arguments are those of OutputFormat::files.
std::unique_ptr<ResultFiles> make_result_files(const ResultOrder& order, const ResultPaths& paths,
                                               const std::vector<Shape>& tiles);

}  // namespace refocal::hdf5
