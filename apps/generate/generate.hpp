#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "apps/generate/contracts.hpp"

namespace refocal::generate {

/// Each file's text, under its path.
using Files = std::map<std::filesystem::path, std::string>;

/// The modules that join the package `refocal`.
Files python_modules();

/// The files that join the package `+refocal`. `front` is the folder with its hand-written ones.
Files matlab_files(const std::filesystem::path& front);

/// A contract's example, as lines of code that make an input and call the stage's function.
std::string python_example(const Callable& callable, const StageType& stage);
std::string matlab_example(const Callable& callable, const StageType& stage);

/// The stages' pages in `docs` that are stale or missing, as they should be.
Files stale_pages(const std::filesystem::path& docs);

/// These two throw std::exception.
std::string read_file(const std::filesystem::path& path);
void write_files(const std::filesystem::path& folder, const Files& files);

}  // namespace refocal::generate
