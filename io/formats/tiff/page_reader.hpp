#pragma once

#include "io/formats/tiff/decoder.hpp"
#include "io/formats/tiff/pages.hpp"

namespace refocal::tiff {

/// Reads the pages of one file, for one thread. Failures throw InputError.
class PageReader final : public Interface {
 public:
  /// `blank` is the value of what was never written.
  PageReader(std::filesystem::path path, double blank) : path_(std::move(path)), bytes_(path_), blank_(blank) {}

  /// As Source::read, for a page. Its pixels lie `shift` bytes after where its directory says.
  void read(const Page& page, Index shift, const Region& part, const Block& into);

 private:
  /// Gives the samples of `box`. That is the block with this number, or some of its rows if it is not compressed.
  Buffer read_block(const Page& page, Index shift, Index number, const Region& box);
  /// Returns the byte order of the samples.
  std::endian decompress_block(const Page& page, Index number, Bytes rows);

  std::filesystem::path path_;
  FileBytes bytes_;
  double blank_;
  std::optional<Decoder> decoder_;
  /// The page that was read last, and its blocks.
  Index directory_ = 0;
  std::vector<Interval> blocks_;
};

/// Sets a part of the block to one value. That becomes 0 if the type cannot hold it.
void fill_part(double value, DType dtype, const Region& part, const Block& into);

}  // namespace refocal::tiff
