#pragma once

// The files of an unfinished result. Chunks go straight into the store. Readings come in pieces, so each process keeps
// its own in a side file, which ends in a line with the stamp of its share, if it has one.

#include "io/output/files.hpp"

namespace refocal::zarr {

/// The order must outlive the files.
std::unique_ptr<ResultFiles> make_result_files(const ResultOrder& order, const ResultPaths& paths,
                                               std::vector<Shape> tiles);

/// For a store that has been laid out. The content must outlive the files.
std::unique_ptr<OutputFiles> make_share_files(const std::filesystem::path& store,
                                              const std::filesystem::path& side_file, const ResultContent& content,
                                              std::string stamp);

/// Empty if the side file is missing.
std::string stamp_in_side_file(const std::filesystem::path& side_file);

/// Puts the readings together from the side files, writes them to the store, and returns their values. Throws RunError
/// if the store has lost a chunk.
std::vector<std::vector<double>> complete_store(const std::filesystem::path& store,
                                                const std::vector<std::filesystem::path>& side_files);

}  // namespace refocal::zarr
