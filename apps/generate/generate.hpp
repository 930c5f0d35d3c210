#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace refocal::generate {

/// Each file's text, under its path.
using Files = std::map<std::filesystem::path, std::string>;

/// The modules that join the package `refocal`.
Files python_modules();

/// The files that join the package `+refocal`. `front` is the folder with its hand-written ones.
Files matlab_files(const std::filesystem::path& front);

/// The pages in `docs` whose tables are stale, as they should be.
Files stale_pages(const std::filesystem::path& docs);

/// These two throw std::exception.
std::string read_file(const std::filesystem::path& path);
void write_files(const std::filesystem::path& folder, const Files& files);

}  // namespace refocal::generate
