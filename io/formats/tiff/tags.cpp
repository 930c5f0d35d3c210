#include "io/formats/tiff/tags.hpp"

#include <tiffio.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

TiffBytes::TiffBytes(const std::filesystem::path& path)
    : file_(std::make_shared<const platform::File>(platform::File::to_read(path))) {
  if (read(0, 2) == "MM") order_ = std::endian::big;
  is_bigtiff_ = number(2, 2) == TIFF_VERSION_BIG;
}

std::string TiffBytes::read(Index offset, Index bytes) const {
  constexpr Index kMaxMetadataBytes = 256 * kMiB;
  if (offset < 0 || bytes < 0 || bytes > file_->size() - offset)
    throw InputError("it is truncated or damaged: its metadata goes past its end");
  if (bytes > kMaxMetadataBytes) throw InputError("it has more metadata than " + format_bytes(kMaxMetadataBytes));
  std::string content(bytes, '\0');
  file_->read(offset, reinterpret_cast<std::byte*>(content.data()), bytes);
  return content;
}

Index TiffBytes::to_number(std::string_view bytes) const {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value = value << 8U | static_cast<std::uint8_t>(bytes[order_ == std::endian::big ? i : bytes.size() - 1 - i]);
  return static_cast<Index>(value);
}

TiffTags::TiffTags(TiffBytes bytes, Index directory) : bytes_(std::move(bytes)) {
  // A directory is a count and then entries. Each has a tag and a type of two bytes, and two words: how many values
  // there are, and either those or their offset.
  constexpr Index kMaxEntries = 1 << 16;
  const Index word = bytes_.is_bigtiff() ? 8 : 4;
  const Index entry_bytes = 4 + 2 * word;
  const Index first = directory + (bytes_.is_bigtiff() ? 8 : 2);
  const Index count = std::clamp<Index>(bytes_.number(directory, first - directory), 0, kMaxEntries);
  const std::string all = bytes_.read(first, count * entry_bytes);
  for (Index start = 0; start < std::ssize(all); start += entry_bytes) {
    const auto field = [&](Index at, Index size) {
      return bytes_.to_number(std::string_view(all).substr(start + at, size));
    };
    const Index width =
        std::max(TIFFDataWidth(static_cast<TIFFDataType>(field(2, 2) <= TIFF_IFD8 ? field(2, 2) : 0)), 1);
    const Index values = field(4, word);
    entries_.push_back(
        {field(0, 2), values, values <= word / width ? first + start + 4 + word : field(4 + word, word)});
  }
}

const TiffTags::Entry* TiffTags::find(Index tag) const {
  const auto found = std::ranges::find(entries_, tag, &Entry::tag);
  return found == entries_.end() ? nullptr : &*found;
}

std::vector<std::string> TiffTags::texts(Index tag) const {
  constexpr std::size_t kMaxRepeats = 4;
  std::vector<std::string> found;
  for (const Entry& entry : entries_) {
    if (entry.tag == tag && found.size() < kMaxRepeats)
      found.emplace_back(trimmed(bytes_.read(entry.offset, entry.count).c_str()));
  }
  return found;
}

std::vector<std::string> TiffTags::descriptions() const { return texts(TIFFTAG_IMAGEDESCRIPTION); }

}  // namespace refocal
