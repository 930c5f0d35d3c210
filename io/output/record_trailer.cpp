#include "io/output/record_trailer.hpp"

#include "engine/core/text.hpp"

namespace refocal {
namespace {

// A trailer is two lines of text, each after a line feed: the record, and a footer that says where the trailer starts.
constexpr std::string_view kTrailerStart = "\n{\"refocal_format\":";
constexpr std::string_view kFooterStart = "\nrefocal record at ";
constexpr Index kFooterDigits = 20;
constexpr Index kFooterBytes = std::ssize(kFooterStart) + kFooterDigits + 1;

std::string text_in_file(const platform::File& file, Index offset, Index bytes) {
  std::string words(bytes, '\0');
  file.read(offset, reinterpret_cast<std::byte*>(words.data()), bytes);
  return words;
}

}  // namespace

void write_trailer(const std::filesystem::path& file, const std::string& shown, Index file_bytes,
                   const Record& record) {
  const std::string trailer = text("\n{}{}{:0{}}\n", encode_record(record), kFooterStart, file_bytes, kFooterDigits);
  auto opened = platform::File::sized(file, shown, file_bytes + std::ssize(trailer));
  opened.write(file_bytes, reinterpret_cast<const std::byte*>(trailer.data()), std::ssize(trailer));
  opened.close();
}

std::optional<Record> read_trailer(const std::filesystem::path& file) {
  const auto opened = platform::File::to_read(file);
  const Index end = opened.size() - kFooterBytes;
  if (end < 0) return std::nullopt;
  const std::string footer = text_in_file(opened, end, kFooterBytes);
  if (!footer.starts_with(kFooterStart)) return std::nullopt;
  const Index start = parse_integer(footer.substr(kFooterStart.size(), kFooterDigits)).value_or(-1);
  // Where files have been joined, the last one's footer points at something else.
  if (start < 0 || end - start < std::ssize(kTrailerStart) ||
      text_in_file(opened, start, std::ssize(kTrailerStart)) != kTrailerStart)
    return std::nullopt;
  return decode_record(text_in_file(opened, start, end - start));
}

}  // namespace refocal
