// The stacks that microscopes' programs describe in private tags and headers.

#include <nlohmann/json.hpp>
#include <tiff.h>

#include <algorithm>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal::tiff {
namespace {

/// How many planes a Micro-Manager acquisition was to have, by the JSON summary in the file's header.
Index planned_planes(const FileBytes& bytes) {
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

/// MetaMorph's settings are pairs of a key and either a value or its offset.
std::optional<Index> metamorph_setting(const Tags& tags, Index key) {
  constexpr Index kSettingsTag = 33628;
  constexpr Index kMaxSettings = 256;
  const Tags::Entry* const settings = tags.find(kSettingsTag);
  if (settings == nullptr || settings->type != TIFF_LONG || settings->count < 2) return std::nullopt;
  for (Index pair = 0; pair < std::min(settings->count, kMaxSettings); ++pair) {
    const Index at = settings->offset + 8 * pair;
    if (tags.bytes().number(at, 4) == key) return tags.bytes().number(at + 4, 4);
  }
  return std::nullopt;
}

PixelSize metamorph_pixel_size(const Tags& tags) try {
  enum Key : std::uint8_t { kIsCalibrated = 3, kWidth, kHeight, kUnit };
  constexpr Index kMaxUnitBytes = 32;
  const FileBytes& bytes = tags.bytes();
  const std::optional<Index> name = metamorph_setting(tags, kUnit);
  if (metamorph_setting(tags, kIsCalibrated).value_or(0) == 0 || !name) return {};
  const std::string unit = printable(bytes.read(*name + 4, std::min(bytes.number(*name, 4), kMaxUnitBytes)).c_str());
  const auto size = [&](Key key) {
    const std::optional<Index> at = metamorph_setting(tags, key);
    return at ? in_si_units({bytes.rational(*at), unit}) : Spacing{};
  };
  return {size(kHeight), size(kWidth)};
} catch (const InputError&) {
  // Programs that copy the tag leave its offsets pointing nowhere.
  return {};
}

/// Each plane has six numbers: its distance along z as a fraction, and the days and times of its making and last
/// change.
Dimension metamorph_planes(const FileBytes& bytes, const Tags::Entry& planes) {
  constexpr Index kPlaneBytes = 24;
  const std::string all = bytes.read(planes.offset, planes.count * kPlaneBytes);
  const auto field = [&](Index plane, Index index) {
    return static_cast<std::int32_t>(bytes.to_number(std::string_view(all).substr(plane * kPlaneBytes + 4 * index, 4)));
  };
  bool is_along_z = true;
  bool is_even = field(0, 1) != 0;
  bool is_along_time = true;
  for (Index plane = 0; plane < planes.count; ++plane) {
    is_along_z = is_along_z && field(plane, 0) != 0;
    is_even = is_even && field(plane, 0) == field(0, 0) && field(plane, 1) == field(0, 1);
    is_along_time = is_along_time && (plane == 0 || field(plane, 3) != field(plane - 1, 3));
  }
  if (!is_along_z) return {planes.count, is_along_time ? "t" : ""};
  return {planes.count, "z", in_si_units({is_even ? static_cast<double>(field(0, 0)) / field(0, 1) : 0, "um"})};
}

}  // namespace

std::optional<Series> micro_manager_series(const Contents& contents) {
  constexpr Index kIndexMapMark = 54773648;
  constexpr Index kNdtiffMark = 483729;
  constexpr Index kEntryBytes = 20;
  constexpr Index kPlaneMetadataTag = 51123;
  const FileBytes& bytes = contents.bytes();
  const Index mark = bytes.number(8, 4);
  if (mark == kNdtiffMark && contents.tags.find(kPlaneMetadataTag) != nullptr)
    throw UnusableMetadata("it is part of a Micro-Manager NDTiff set, which only NDTiff.index arranges");
  if (mark != kIndexMapMark || contents.list.pages.front().directory < 40) return std::nullopt;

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
    if (contents.request.is_frame) return plain_stack(contents, contents.stack);
    throw UnusableMetadata(text("its Micro-Manager index lists {} of {} planes, as that of one file of a set does",
                                planes.size(), planned));
  }
  std::map<Index, const Page*> by_directory;
  for (const Page& page : contents.stack) by_directory.emplace(page.directory, &page);
  std::vector<Page> pages;
  for (const Shape& plane : planes) {
    if (!by_directory.contains(plane.back())) throw UnusableMetadata("its Micro-Manager index does not list its pages");
    pages.push_back(*by_directory.at(plane.back()));
  }
  return stack_pages({{axes[0], "position"}, {axes[1], "t"}, {axes[2], "z"}, {axes[3], "channel"}}, std::move(pages),
                     stated_pixel_size(contents.tags));
}

std::optional<Series> metamorph_series(const Contents& contents) {
  constexpr Index kPlanesTag = 33629;
  const Tags::Entry* const planes = contents.tags.find(kPlanesTag);
  if (planes == nullptr || planes->count == 0 || (planes->count == 1 && contents.stack.size() > 1)) return std::nullopt;
  const Dimensions outer{metamorph_planes(contents.bytes(), *planes)};
  const PixelSize pixel = metamorph_pixel_size(contents.tags);
  // As a rule, all planes lie behind one directory.
  return contents.stack.size() == 1 ? stack_pages(outer, contents.stack, pixel)
                                    : hyperstack(contents, outer, "MetaMorph", pixel);
}

std::optional<Series> lsm_series(const Contents& contents) {
  constexpr Index kInfoTag = 34412;
  const Tags::Entry* const info = contents.tags.find(kInfoTag);
  if (info == nullptr) return std::nullopt;
  const FileBytes& bytes = contents.bytes();
  if (bytes.word_bytes() == 4 && bytes.size() > (Index{1} << 32))
    throw InputError("it is a Zeiss LSM file of over 4GiB, whose offsets wrap round; export it as OME-TIFF");
  // Older releases write a shorter record, which gives its size at byte 4.
  const auto has = [size = bytes.number(info->offset + 4, 4)](Index at, Index length) { return at + length <= size; };
  const auto extent = [&](Index at) { return has(at, 4) ? std::max<Index>(bytes.number(info->offset + at, 4), 1) : 1; };
  const auto spacing = [&](Index at, const char* unit) {
    return Spacing{has(at, 8) ? bytes.float64(info->offset + at) : 0, unit};
  };
  enum Count : std::uint16_t { kSlices = 16, kTimes = 24, kPositions = 264, kTiles = 268 };
  enum Step : std::uint8_t { kAlongX = 40, kAlongY = 48, kAlongZ = 56, kInterval = 112 };
  Dimensions outer{{extent(kTiles), "tile"},
                   {extent(kPositions), "position"},
                   {extent(kTimes), "t", spacing(kInterval, "s")},
                   {extent(kSlices), "z", spacing(kAlongZ, "m")}};
  // A line scan has z or time along the rows of its one page.
  if (contents.stack.size() == 1 && element_count(lengths_of(outer)) > 1) return std::nullopt;
  return hyperstack(contents, outer, "LSM", {spacing(kAlongY, "m"), spacing(kAlongX, "m")});
}

std::optional<Series> fluoview_series(const Contents& contents) {
  // The header has ten records of axes, from the fastest. The first two are a page's.
  constexpr Index kHeaderTag = 34361;
  constexpr Index kFirstRecord = 284;
  constexpr Index kRecordBytes = 100;
  enum Field : std::uint8_t { kLength = 16, kOrigin = 20, kStep = 28, kUnit = 36 };
  const Tags::Entry* const header = contents.tags.find(kHeaderTag);
  if (header == nullptr) return std::nullopt;
  const FileBytes& bytes = contents.bytes();
  const auto dimension = [&](Index axis) {
    const Index at = header->offset + kFirstRecord + axis * kRecordBytes;
    const std::string name = lower_case(bytes.read(at, kLength).c_str());
    const std::string unit = printable(bytes.read(at + kUnit, kRecordBytes - kUnit).c_str());
    return Dimension{std::max<Index>(bytes.number(at + kLength, 4), 1),
                     name == "ch"          ? "channel"
                     : is_identifier(name) ? name
                                           : "",
                     in_si_units({bytes.float64(at + kStep), unit, bytes.float64(at + kOrigin)})};
  };
  Dimensions outer;
  for (Index axis = 9; axis >= 2; --axis) outer.push_back(dimension(axis));
  return hyperstack(contents, outer, "FluoView", {dimension(1).spacing, dimension(0).spacing});
}

std::optional<Series> scanimage_series(const Contents& contents) {
  const std::string settings =
      join(contents.tags.texts(TIFFTAG_SOFTWARE), "\n") + '\n' + join(contents.tags.descriptions(), "\n");
  std::string_view saved = scanimage_value(settings, "SI.hChannels.channelSave");
  if (saved.empty()) saved = scanimage_value(settings, ".channelsSave");
  if (saved.empty()) return std::nullopt;
  // A number, or a list such as [1;2]. Each frame has a page for each of those channels.
  const auto is_separator = [](char letter) { return letter == ';' || letter == ',' || letter == ' '; };
  const Index channels = 1 + std::ranges::count_if(saved, is_separator);
  const Index frames = ceil_div(std::ssize(contents.stack), channels);
  const Index per_slice = parse_integer(scanimage_value(settings, "SI.hStackManager.framesPerSlice")).value_or(0);
  const Index slices = per_slice > 0 && frames % per_slice == 0 ? frames / per_slice : 1;
  return hyperstack(contents, {{slices, "z"}, {frames / slices, "t"}, {channels, "channel"}}, "ScanImage",
                    stated_pixel_size(contents.tags));
}

}  // namespace refocal::tiff
