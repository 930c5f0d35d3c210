#pragma once

#include <bit>
#include <filesystem>
#include <functional>
#include <span>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

struct NpyHeader {
  /// As NumPy shows it.
  ArraySpec spec;
  std::endian order = std::endian::little;
  bool is_fortran = false;
  /// Where the numbers start.
  Index start = 0;
  /// What it holds, unless that is numbers.
  std::string other;
  bool is_text = false;
};

/// `fetch` fills a span from a position among the `bytes`, and is only asked to go forward. Throws InputError.
NpyHeader read_npy_header(Index bytes, const std::function<void(Index, std::span<std::byte>)>& fetch);

/// Puts the axes in NumPy's order. `open_stored` opens the numbers with the shape in which they lie.
std::unique_ptr<Source> arrange_npy(const NpyHeader& header,
                                    const std::function<std::unique_ptr<Source>(const ArraySpec&)>& open_stored);

/// With the shape that NumPy shows, also for a file in Fortran's order. Throws InputError.
std::unique_ptr<Source> open_npy(const std::filesystem::path& path);

}  // namespace refocal
