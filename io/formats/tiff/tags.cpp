#include "io/formats/tiff/tags.hpp"

#include <tiffio.h>

#include <algorithm>
#include <charconv>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::tiff {
namespace {

Index value_bytes(Index type) {
  return type <= TIFF_IFD8 ? std::max(TIFFDataWidth(static_cast<TIFFDataType>(type)), 1) : 1;
}

}  // namespace

FileBytes::FileBytes(const std::filesystem::path& path)
    : file_(std::make_shared<const platform::File>(platform::File::to_read(path))), size_(file_->size()) {
  const std::string header = read(0, 4);
  if (header.starts_with("MM")) order_ = std::endian::big;
  const Index version = to_number(header.substr(2));
  if (version != TIFF_VERSION_CLASSIC && version != TIFF_VERSION_BIG) throw InputError("it is not a TIFF file");
  if (version == TIFF_VERSION_BIG) word_bytes_ = 8;
}

std::string FileBytes::read(Index offset, Index bytes) const {
  constexpr Index kMaxMetadataBytes = 256 * kMiB;
  if (offset < 0 || bytes < 0 || bytes > size_ - offset)
    throw InputError("it is truncated or damaged: its metadata goes past its end");
  if (bytes > kMaxMetadataBytes) throw InputError("it has more metadata than " + format_bytes(kMaxMetadataBytes));
  std::string content(bytes, '\0');
  file_->read(offset, reinterpret_cast<std::byte*>(content.data()), bytes);
  return content;
}

Index FileBytes::to_number(std::string_view bytes) const {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value = value << 8U | static_cast<std::uint8_t>(bytes[order_ == std::endian::big ? i : bytes.size() - 1 - i]);
  return static_cast<Index>(value);
}

double FileBytes::rational(Index offset) const {
  const Index dividend = number(offset, 4);
  const Index divisor = number(offset + 4, 4);
  return divisor == 0 ? 0 : static_cast<double>(dividend) / static_cast<double>(divisor);
}

Tags::Tags(FileBytes bytes, Index directory) : bytes_(std::move(bytes)), directory_(directory) {
  // A directory is a count, the entries and the offset of the next. An entry has a tag and a type of two bytes, and two
  // words: how many values there are, and either those or their offset.
  constexpr Index kMaxEntries = 4096;
  const Index word = bytes_.word_bytes();
  const Index entry_size = 4 + 2 * word;
  const Index count_size = word == 8 ? 8 : 2;
  const Index count = bytes_.number(directory, count_size);
  if (count < 1 || count > kMaxEntries) throw InputError(text("it is damaged: a page has {} tags", count));
  first_entry_ = directory + count_size;
  const Index size = count * entry_size;
  // Some programs end the file without the last offset.
  entry_bytes_ = bytes_.read(first_entry_, first_entry_ + size == bytes_.size() ? size : size + word);
  const std::string_view all = entry_bytes_;
  next_ = bytes_.to_number(all.substr(size));
  for (Index start = 0; start < size; start += entry_size) {
    const auto field = [&](Index at, Index length) { return bytes_.to_number(all.substr(start + at, length)); };
    // What lies beyond the file is brought to just past its end, so that no sum or product of these overflows.
    const auto bounded = [&](Index value) { return value < 0 || value > bytes_.size() ? bytes_.size() + 1 : value; };
    const Index values = bounded(field(4, word));
    const bool is_inline = values * value_bytes(field(2, 2)) <= word;
    entries_.push_back({field(0, 2), field(2, 2), values,
                        is_inline ? first_entry_ + start + 4 + word : bounded(field(4 + word, word))});
  }
}

const Tags::Entry* Tags::find(Index tag) const {
  const auto found = std::ranges::find(entries_, tag, &Entry::tag);
  return found == entries_.end() ? nullptr : &*found;
}

Shape Tags::integers(Index tag, Index max_count) const {
  const Entry* const entry = find(tag);
  if (entry == nullptr) return {};
  const Index width = value_bytes(entry->type);
  const Index size = std::min(entry->count, max_count) * width;
  const Index within = entry->offset - first_entry_;
  const std::string stored = within >= 0 && within + size <= directory_bytes() ? entry_bytes_.substr(within, size)
                                                                               : bytes_.read(entry->offset, size);
  Shape values(size / width);
  for (Index at = 0; Index & value : values) {
    value = bytes_.to_number(std::string_view(stored).substr(at, width));
    at += width;
  }
  return values;
}

Index Tags::integer(Index tag, Index fallback) const {
  const Shape values = integers(tag, 1);
  return values.empty() ? fallback : values.front();
}

double Tags::rational(Index tag) const {
  const Entry* const entry = find(tag);
  const bool is_there = entry != nullptr && entry->type == TIFF_RATIONAL && entry->offset + 8 <= bytes_.size();
  return is_there ? bytes_.rational(entry->offset) : 0;
}

std::vector<std::string> Tags::texts(Index tag) const {
  constexpr std::size_t kMaxRepeats = 4;
  std::vector<std::string> found;
  for (const Entry& entry : entries_) {
    if (entry.tag == tag && found.size() < kMaxRepeats)
      found.emplace_back(trimmed(bytes_.read(entry.offset, entry.count).c_str()));
  }
  return found;
}

std::vector<std::string> Tags::descriptions() const { return texts(TIFFTAG_IMAGEDESCRIPTION); }

std::optional<double> parse_real(std::string_view words) {
  words = trimmed(words);
  double number = 0;
  const char* const end = std::to_address(words.end());
  const auto [stop, failure] = std::from_chars(std::to_address(words.begin()), end, number);
  return failure == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace refocal::tiff
