#include "io/formats/tiff/tiff.hpp"

#include <algorithm>

#include "engine/core/colour_axis.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/calibration.hpp"
#include "io/formats/tiff/source.hpp"

namespace refocal::tiff {
namespace {

bool names_a_series(const Address& address) {
  return !address.dataset.empty() && address.dataset != "/" && address.dataset != "/data";
}

/// A name that is no number asks for a series that no file has.
Request request_of(const Address& address, bool is_frame) {
  if (!names_a_series(address)) return {.is_frame = is_frame};
  const Index number = parse_integer(std::string_view(address.dataset).substr(1)).value_or(-1);
  return {number < 0 ? std::numeric_limits<Index>::max() : number, is_frame};
}

std::string describe(const Series& series) {
  if (!series.fault.empty()) return series.fault;
  return ArraySpec{lengths_of(series.dimensions), series.pages.front().format->spec.dtype}.describe();
}

std::string list_series_briefly(const std::vector<Series>& all) {
  constexpr std::size_t kMaxShown = 8;
  std::vector<std::string> names;
  for (const Series& series : all) {
    if (names.size() == kMaxShown) return text("{} and {} more", join(names), all.size() - kMaxShown);
    names.push_back(text("/{} ({})", names.size(), describe(series)));
  }
  return join(names);
}

/// Throws InputError with the candidates.
std::size_t choose_series(const Address& address, const Request& request, const std::vector<Series>& all) {
  if (request.series >= std::ssize(all))
    throw InputError(text("it has no {}; it holds {}", address.dataset, list_series_briefly(all)));
  if (request.series) return *request.series;
  if (all.size() == 1) return 0;
  const auto is_major = [](const Series& series) { return !series.is_minor; };
  const Index majors = std::ranges::count_if(all, is_major);
  if (majors == 1) return std::ranges::find_if(all, is_major) - all.begin();
  throw InputError(text("it holds several arrays, {}; name one, as in {}:/{}", list_series_briefly(all),
                        address.file.string(), majors == 0 ? 0 : std::ranges::find_if(all, is_major) - all.begin()));
}

/// Thumbnails are passed over without a word, but other pages may matter.
void warn_of_other_series(const Address& address, const std::vector<Series>& all, std::size_t chosen, Input& input) {
  for (std::size_t number = 0; number < all.size(); ++number) {
    if (number == chosen || all[number].pages.empty()) continue;
    const Page& page = all[number].pages.front();
    if (page.is_thumbnail) continue;
    input.warnings.push_back(text("{0} also holds {1}, {0}:/{2} ({3}), which is passed over", address.file.string(),
                                  page.is_mask ? "a transparency mask" : "other pages", number, describe(all[number])));
    return;
  }
}

void warn_of_planes_as_colours(const std::filesystem::path& path, const Series& series, Input& input) {
  const auto colour = std::ranges::find(input.axes, kColourAxis, &Axis::name);
  if (series.saved_as.empty() || colour == input.axes.end()) return;
  colour->attributes["long_name"] = kSavedAsPlanes;
  input.warnings.push_back(
      text("{} was saved from an array of {} as a colour image, so it is read as {}; to keep frames in their "
           R"(place, save with photometric="minisblack" and no planarconfig)",
           path.string(), format_shape(series.saved_as), format_shape(lengths_of(series.dimensions))));
}

void open_values(const Contents& contents, const Series& series, Input& input) {
  if (!series.fault.empty()) throw InputError(series.fault);
  const Page& first = series.pages.front();
  const bool has_own_tags = first.file == 0 && first.directory != 0 && first.directory != contents.tags.directory();
  const Tags tags = has_own_tags ? Tags(contents.bytes(), first.directory) : contents.tags;
  input.source = make_series_source(contents, series, blank_value(tags));
  input.is_calibrated = calibrate(tags, first.format->spec, input.source);
}

[[noreturn]] void refuse_file(const Address& address, const InputError& cause) {
  throw InputError(text("cannot use {}: {}", address.file.string(), cause.what()));
}

}  // namespace

Input open_input(const Address& address, bool is_frame) try {
  const Contents contents = Contents::of(address.file, request_of(address, is_frame));
  const std::vector<Series> all = find_series(contents);
  const std::size_t chosen = choose_series(address, contents.request, all);
  const Series& series = all[chosen];
  Input input{.address = names_a_series(address) ? address : Address{address.file}, .files = series.linked_files};
  open_values(contents, series, input);
  input.axes = axes_of(series.dimensions);
  for (const std::string& warning : series.warnings)
    input.warnings.push_back(text("{}: {}", address.file.string(), warning));
  if (!names_a_series(address)) warn_of_other_series(address, all, chosen, input);
  warn_of_planes_as_colours(address.file, series, input);
  return input;
} catch (const InputError& error) {
  refuse_file(address, error);
}

Catalogue list_series(const Address& address) try {
  const Contents contents = Contents::of(address.file, request_of(address, false));
  const std::vector<Series> all = find_series(contents);
  const auto spec_of_series = [&](std::size_t number) {
    Input input;
    open_values(contents, all[number], input);
    return input.source->spec();
  };
  if (all.size() == 1 || names_a_series(address)) {
    return {{.name = names_a_series(address) ? address.dataset : "/data",
             .spec = spec_of_series(choose_series(address, contents.request, all)),
             .remark = "TIFF"}};
  }
  Catalogue catalogue;
  for (std::size_t number = 0; number < all.size(); ++number) {
    DatasetInfo& info = catalogue.emplace_back(DatasetInfo{.name = text("/{}", number)});
    try {
      info.spec = spec_of_series(number);
      info.remark = all[number].is_minor ? "TIFF, read only by this name" : "TIFF";
    } catch (const InputError& error) {
      info.remark = text("cannot be read, as {}", error.what());
      info.is_broken = true;
    }
  }
  return catalogue;
} catch (const InputError& error) {
  refuse_file(address, error);
}

}  // namespace refocal::tiff
