#pragma once

#include <tiffio.h>

#include <filesystem>
#include <memory>
#include <optional>

#include "engine/core/interface.hpp"
#include "engine/core/region.hpp"

namespace refocal {

/// An open TIFF file, at one of its pages, for one thread. Failures throw InputError.
class TiffReader final : public Interface {
 public:
  explicit TiffReader(const std::filesystem::path& path);

  /// Where the page is described.
  [[nodiscard]] Index page() const { return static_cast<Index>(TIFFCurrentDirOffset(tiff_.get())); }
  void go_to(Index place);
  /// False after the last.
  bool next_page();

  [[nodiscard]] bool is_thumbnail() const;
  [[nodiscard]] bool is_mask() const;
  /// (y, x, sample).
  [[nodiscard]] ArraySpec spec() const;
  /// Of the strips or tiles in which the page is stored.
  [[nodiscard]] Shape block_shape() const;
  /// Where its pixels start, if they lie one after the other as plain numbers.
  [[nodiscard]] std::optional<Index> plain_offset() const;

  /// As Source::read, for the page.
  void read(const Region& part, const Block& into);

 private:
  template <class T>
  [[nodiscard]] Index field(std::uint32_t tag) const;

  void require(bool succeeded) const;

  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace refocal
