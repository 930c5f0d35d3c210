// The stacks that microscopes' programs describe in private tags and headers.

#include <nlohmann/json.hpp>
#include <tiff.h>

#include <algorithm>
#include <set>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal {
namespace {

/// How many planes a Micro-Manager acquisition was to have, by the JSON summary in the file's header.
Index planned_planes(const TiffBytes& bytes) {
  constexpr Index kSummaryMark = 2355492;
  if (bytes.number(32, 4) != kSummaryMark) return 0;
  const auto summary = nlohmann::json::parse(bytes.read(40, bytes.number(36, 4)), nullptr, false);
  Shape counts;
  for (const char* key : {"Positions", "Frames", "Slices", "Channels"}) {
    const auto count = summary.find(key);
    if (count != summary.end() && count->is_number_integer() && *count > 0) counts.push_back(count->get<Index>());
  }
  return element_count(counts);
}

/// What follows "key = " in the first of ScanImage's lines that ends in this key.
std::string_view scanimage_value(std::string_view settings, std::string_view key) {
  const std::size_t start = settings.find(text("{} = ", key));
  if (start == std::string_view::npos) return {};
  const std::string_view rest = settings.substr(start + key.size() + 3);
  return trimmed(rest.substr(0, rest.find_first_of("\r\n")));
}

}  // namespace

std::optional<TiffSeries> micro_manager_series(const TiffContents& contents) {
  constexpr Index kIndexMapMark = 54773648;
  constexpr Index kNdtiffMark = 483729;
  constexpr Index kEntryBytes = 20;
  constexpr Index kPlaneMetadataTag = 51123;
  const TiffBytes& bytes = contents.bytes;
  const Index mark = bytes.number(8, 4);
  if (mark == kNdtiffMark && contents.tags.find(kPlaneMetadataTag) != nullptr)
    throw InputError("it is part of a Micro-Manager NDTiff set, whose planes only NDTiff.index can arrange");
  if (mark != kIndexMapMark || contents.directories.front() < 40) return std::nullopt;

  // The map has a mark and a count. Each entry has a plane's channel, slice, frame and position, and its directory.
  const Index map = bytes.number(12, 4);
  const Index count = map == 0 ? 0 : bytes.number(map + 4, 4);
  const std::string entries = bytes.read(map + 8, count * kEntryBytes);
  std::vector<Shape> planes;
  Shape axes(4, 1);
  for (Index start = 0; start < std::ssize(entries); start += kEntryBytes) {
    const auto word = [&](Index index) {
      return bytes.to_number(std::string_view(entries).substr(start + 4 * index, 4));
    };
    if (word(4) == 0) continue;  // Room for a plane that never came.
    const Shape& plane = planes.emplace_back(Shape{word(3), word(2), word(1), word(0), word(4)});
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis] = std::max(axes[axis], plane[axis] + 1);
  }
  std::ranges::sort(planes);
  const auto is_same_plane = [](const Shape& a, const Shape& b) {
    return std::equal(a.begin(), a.end() - 1, b.begin());
  };
  planes.erase(std::unique(planes.begin(), planes.end(), is_same_plane), planes.end());
  const Index planned = std::max(element_count(axes), planned_planes(bytes));
  if (std::ssize(planes) != planned) {
    throw InputError(text("it lists {} of {} planes: it is one of a set of Micro-Manager files, or was cut short",
                          planes.size(), planned));
  }
  Shape pages;
  for (const Shape& plane : planes) pages.push_back(plane.back());
  const std::set<Index> present(contents.pages.begin(), contents.pages.end());
  if (!std::ranges::all_of(pages, [&](Index page) { return present.contains(page); }))
    throw InputError("its Micro-Manager index does not list its pages");
  return stack_pages(contents, axes, pages);
}

std::optional<TiffSeries> metamorph_series(const TiffContents& contents) {
  // This tag has a value for each plane. They all lie behind one directory.
  constexpr Index kPlanesTag = 33629;
  const TiffTags::Entry* const planes = contents.tags.find(kPlanesTag);
  if (planes == nullptr || planes->count <= 1 || planes->count == std::ssize(contents.pages)) return std::nullopt;
  if (contents.pages.size() > 1) return hyperstack(contents, {planes->count}, "MetaMorph");
  return stack_pages(contents, {planes->count}, contents.pages);
}

std::optional<TiffSeries> lsm_series(const TiffContents& contents) {
  constexpr Index kInfoTag = 34412;
  const TiffTags::Entry* const info = contents.tags.find(kInfoTag);
  if (info == nullptr) return std::nullopt;
  const TiffBytes& bytes = contents.bytes;
  if (!bytes.is_bigtiff() && bytes.file()->size() > (Index{1} << 32))
    throw InputError("it is a Zeiss LSM file of over 4GiB, whose offsets wrap round; export it as OME-TIFF");
  if (contents.pages.size() == 1) return std::nullopt;
  // Older releases write a shorter record, which gives its size at byte 4.
  const auto extent = [&](Index at) {
    return at + 4 <= bytes.number(info->offset + 4, 4) ? std::max<Index>(bytes.number(info->offset + at, 4), 1) : 1;
  };
  enum Field : std::uint16_t { kSlices = 16, kTimes = 24, kPositions = 264, kTiles = 268 };
  return hyperstack(contents, {extent(kTiles), extent(kPositions), extent(kTimes), extent(kSlices)}, "LSM");
}

std::optional<TiffSeries> fluoview_series(const TiffContents& contents) {
  // The header has ten records of axes, from the fastest. The first two are a page's.
  constexpr Index kHeaderTag = 34361;
  constexpr Index kFirstLength = 300;
  constexpr Index kRecordBytes = 100;
  const TiffTags::Entry* const header = contents.tags.find(kHeaderTag);
  if (header == nullptr || contents.pages.size() == 1) return std::nullopt;
  Shape axes;
  for (Index axis = 9; axis >= 2; --axis) {
    const Index length = contents.bytes.number(header->offset + kFirstLength + axis * kRecordBytes, 4);
    if (length > 1) axes.push_back(length);
  }
  if (axes.size() < 2) return std::nullopt;
  return hyperstack(contents, axes, "FluoView");
}

std::optional<TiffSeries> scanimage_series(const TiffContents& contents) {
  const std::string settings =
      join(contents.tags.texts(TIFFTAG_SOFTWARE), "\n") + '\n' + join(contents.tags.descriptions(), "\n");
  std::string_view saved = scanimage_value(settings, "SI.hChannels.channelSave");
  if (saved.empty()) saved = scanimage_value(settings, ".channelsSave");
  if (saved.empty()) return std::nullopt;
  // A number, or a list such as [1;2]. Each frame has a page for each of those channels.
  const auto is_separator = [](char letter) { return letter == ';' || letter == ',' || letter == ' '; };
  const Index channels = 1 + std::ranges::count_if(saved, is_separator);
  const Index frames = ceil_div(std::ssize(contents.pages), channels);
  const Index per_slice = parse_integer(scanimage_value(settings, "SI.hStackManager.framesPerSlice")).value_or(0);
  const Index slices = per_slice > 0 && frames % per_slice == 0 ? frames / per_slice : 1;
  return hyperstack(contents, {slices, frames / slices, channels}, "ScanImage");
}

}  // namespace refocal
