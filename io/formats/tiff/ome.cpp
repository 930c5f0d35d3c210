// OME-TIFF, whose first description is XML. That lists images, gives their axes, and says which page of which file
// holds each plane.

#include <pugixml.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/common/confinement.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal::tiff {
namespace {

using XmlNode = pugi::xml_node;

/// Whatever prefix their namespace has.
std::vector<XmlNode> children_named(XmlNode parent, std::string_view name) {
  std::vector<XmlNode> found;
  for (const XmlNode child : parent.children()) {
    const std::string_view full = child.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

XmlNode child_named(XmlNode parent, std::string_view name) {
  const std::vector<XmlNode> found = children_named(parent, name);
  return found.empty() ? XmlNode() : found.front();
}

Index ome_count(XmlNode node, const std::string& name, Index otherwise) {
  const pugi::xml_attribute attribute = node.attribute(name.c_str());
  const std::optional<Index> count = attribute.empty() ? otherwise : parse_integer(trimmed(attribute.value()));
  if (!count || *count < 0) throw UnusableMetadata(text("the {} of its OME metadata is missing or no count", name));
  return *count;
}

/// One of the attributes PhysicalSizeX, PhysicalSizeY, PhysicalSizeZ and TimeIncrement, with its unit.
Spacing ome_spacing(XmlNode pixels, char letter) {
  if (letter == 'C') return {};
  const std::string name = letter == 'T' ? "TimeIncrement" : text("PhysicalSize{}", letter);
  const char* const unit = pixels.attribute((name + "Unit").c_str()).as_string(letter == 'T' ? "s" : "um");
  return in_si_units({parse_real(pixels.attribute(name.c_str()).value()).value_or(0), printable(unit)});
}

/// The runs of planes of an image. Where none is listed, the pages are the planes.
std::vector<XmlNode> runs_of(XmlNode pixels) {
  std::vector<XmlNode> runs = children_named(pixels, "TiffData");
  if (runs.empty()) runs.emplace_back();
  return runs;
}

/// The files that a description names, of which the first is its own.
class OmeFiles {
 public:
  OmeFiles(const Contents& contents, XmlNode root, const std::vector<XmlNode>& images)
      : contents_(contents), own_id_(root.attribute("UUID").value()) {
    std::set<std::string_view> names;
    for (const XmlNode image : images) {
      for (const XmlNode run : runs_of(child_named(image, "Pixels"))) names.insert(other_file(run));
    }
    // A file that has been renamed, and has no identifier, still holds all planes if the map names no other.
    is_alone_ = names.size() == 1 && (own_id_.empty() || names.begin()->empty());
  }

  [[nodiscard]] bool is_alone() const { return is_alone_; }
  /// Of the files that have been opened.
  [[nodiscard]] Index page_count() const { return page_count_; }

  /// The pages of the file that holds a run, and its number among the series' files, which `linked` has by name.
  /// Throws InputError.
  std::pair<std::span<const Page>, std::uint32_t> open(XmlNode run, Series& series,
                                                       std::map<std::string_view, std::uint32_t>& linked) {
    const std::string_view name = is_alone_ ? "" : other_file(run);
    if (name.empty()) return {contents_.list.pages, 0};
    const auto [number, is_new] = linked.try_emplace(name, linked.size() + 1);
    if (is_new) {
      series.linked_files.push_back(contents_.path.parent_path() / name);
      check_confined(series.linked_files.back(), contents_.path, "its OME-TIFF file");
    }
    try {
      if (!pages_.contains(name)) {
        PageList list = list_pages(FileBytes(series.linked_files.back()));
        if (!list.fault.empty()) throw InputError(list.fault);
        page_count_ += std::ssize(list.pages);
        pages_.emplace(name, std::move(list.pages));
      }
    } catch (const InputError& error) {
      throw InputError(text("it is one of a set of OME-TIFF files, with more planes in {}: {}", printable(name),
                            printable(error.what())));
    }
    return {pages_.at(name), number->second};
  }

 private:
  /// It is empty if the run lies in the file that describes it.
  [[nodiscard]] std::string_view other_file(XmlNode run) const {
    const XmlNode reference = child_named(run, "UUID");
    const std::string_view id = trimmed(reference.child_value());
    const std::string_view name = reference.attribute("FileName").value();
    if ((!id.empty() && id == own_id_) || name == own_name_) return {};
    return name.empty() ? id : name;
  }

  const Contents& contents_;
  std::string_view own_id_;
  std::string own_name_ = contents_.path.filename().string();
  bool is_alone_ = false;
  Index page_count_ = std::ssize(contents_.list.pages);
  std::map<std::string_view, std::vector<Page>> pages_;
};

/// The pages that an image's map gives to its planes. `letters` and `lengths` are the axes outside a page, from the
/// slowest.
std::map<Index, Page> map_planes(XmlNode pixels, std::string_view letters, const Shape& lengths, OmeFiles& files,
                                 Series& series) {
  constexpr Index kMaxRepeats = 4;
  const Index total = element_count(lengths);
  std::map<std::string_view, std::uint32_t> linked;
  std::map<Index, Page> planes;
  for (Index listed = 0; const XmlNode run : runs_of(pixels)) {
    Index first = 0;
    for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
      const Index index = ome_count(run, text("First{}", letters[axis]), 0);
      first = index < lengths[axis] && first < total ? first * lengths[axis] + index : total;
    }
    if (first >= total) continue;
    const auto [pages, file] = files.open(run, series, linked);
    const Index start = ome_count(run, "IFD", 0);
    Index count = ome_count(run, "PlaneCount", ome_count(run, "NumPlanes", run.attribute("IFD").empty() ? 0 : 1));
    count = std::min({count == 0 ? std::ssize(pages) : count, std::ssize(pages) - start, total - first});
    for (Index i = 0; i < count; ++i) (planes[first + i] = pages[start + i]).file = file;
    // A few lines must not ask for much more work than there are pages.
    listed += std::max<Index>(count - 1, 0);
    if (listed > kMaxRepeats * files.page_count())
      throw UnusableMetadata("its OME metadata lists the same pages many times");
  }
  return planes;
}

/// A recording that was stopped, or that skips planes, lacks some. Those are blank, as in tifffile and Bio-Formats.
std::vector<Page> with_blank_planes(const std::map<Index, Page>& planes, Index total, Series& series) {
  constexpr Index kMaxPlanesForEachPage = 100;
  const Index present = std::ssize(planes);
  series.is_counted = present == total;
  if (!series.is_counted) {
    const std::string lack = text("it has {} of the {} planes that its OME metadata describes", present, total);
    if (total > present * kMaxPlanesForEachPage) throw InputError(lack);
    series.warnings.push_back(lack + ", and the others are read as 0");
  }
  const Page& first = planes.begin()->second;
  std::vector<Page> pages(total, Page{.format = first.format});
  for (const auto& [number, page] : planes) {
    if (!page.format) throw InputError(*page.fault);
    if (!page.is_like(first))
      throw InputError(text("plane {} of its OME metadata has another shape or type than the first", number));
    pages[number] = page;
  }
  return pages;
}

/// A "modulo" annotation says that one of Z, C and T also runs through a faster axis. Without one, its length is 1.
Dimension modulo_axis(XmlNode root, XmlNode image, char letter) {
  const std::vector<XmlNode> references = children_named(image, "AnnotationRef");
  if (references.empty()) return {};
  for (const XmlNode annotation : children_named(child_named(root, "StructuredAnnotations"), "XMLAnnotation")) {
    const auto names_it = [id = std::string_view(annotation.attribute("ID").value())](XmlNode reference) {
      return id == reference.attribute("ID").value();
    };
    const XmlNode along =
        child_named(child_named(child_named(annotation, "Value"), "Modulo"), text("ModuloAlong{}", letter));
    if (along.empty() || std::ranges::none_of(references, names_it)) continue;
    const std::string_view type = along.attribute("Type").value();
    const std::string name(is_identifier(type) && type != "other" ? type : "");
    if (along.attribute("Start").empty()) return {std::ssize(children_named(along, "Label")), name};
    const Spacing spacing{along.attribute("Step").as_double(1), printable(along.attribute("Unit").value()),
                          along.attribute("Start").as_double()};
    const double steps = (along.attribute("End").as_double() - spacing.origin) / spacing.step;
    return {steps >= 0 && steps < 0x1p31 ? std::lround(steps) + 1 : 0, name, in_si_units(spacing)};
  }
  return {};
}

Series image_series(XmlNode root, XmlNode image, const Contents& contents, OmeFiles& files) {
  const XmlNode pixels = child_named(image, "Pixels");
  const std::string_view order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")))
    throw UnusableMetadata(text(R"(its OME metadata has the unknown DimensionOrder "{}")", printable(order)));
  const std::string letters(order.rbegin(), order.rend() - 2);
  // SizeC counts each sample of a page.
  const Index samples = std::max<Index>(
      ome_count(child_named(pixels, "Channel"), "SamplesPerPixel", contents.format().spec.shape[kSamples]), 1);
  Shape lengths;
  for (const char letter : letters) {
    const Index length = std::max<Index>(ome_count(pixels, text("Size{}", letter), -1), 1);
    lengths.push_back(letter == 'C' && length % samples == 0 ? length / samples : length);
  }

  Series series;
  const std::map<Index, Page> planes = map_planes(pixels, letters, lengths, files, series);
  series.pages = with_blank_planes(planes, element_count(lengths), series);
  // A program that crops or converts pages may keep their description.
  const Shape& page = series.pages.front().format->spec.shape;
  if (ome_count(pixels, "SizeY", -1) != page[kRows] || ome_count(pixels, "SizeX", -1) != page[kColumns])
    throw UnusableMetadata("its OME metadata describes pages of another size");

  Dimensions outer;
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    const char letter = letters[axis];
    const Dimension inner = modulo_axis(root, image, letter);
    if (inner.length == 0 || lengths[axis] % inner.length != 0)
      throw UnusableMetadata(text("the modulo annotation of its OME metadata does not divide Size{}", letter));
    outer.insert(outer.end(), {{lengths[axis] / inner.length, axis_name(letter), ome_spacing(pixels, letter)}, inner});
  }
  const PixelSize pixel{ome_spacing(pixels, 'Y'), ome_spacing(pixels, 'X')};
  series.dimensions = stack_pages(outer, {series.pages.front()}, pixel).dimensions;
  return series;
}

}  // namespace

std::vector<Series> ome_series(const Contents& contents) {
  const std::vector<std::string> descriptions =
      Tags(contents.bytes(), contents.list.pages.front().directory).descriptions();
  const auto xml = std::ranges::find_if(descriptions, [](const std::string& words) {
    return words.starts_with('<') && (words.find("<OME") != std::string::npos || words.ends_with(":OME>"));
  });
  if (xml == descriptions.end()) return {};
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml->data(), xml->size()); !parsed)
    throw UnusableMetadata(text("its OME metadata is damaged ({})", lower_case(parsed.description())));
  const XmlNode root = child_named(document.root(), "OME");
  if (const XmlNode part = child_named(root, "BinaryOnly"); !part.empty() && !contents.request.is_frame) {
    throw UnusableMetadata(text("it is one of a set of OME-TIFF files, whose metadata is in {}",
                                printable(part.attribute("MetadataFile").value())));
  }
  std::vector<XmlNode> images = children_named(root, "Image");
  std::erase_if(images, [](XmlNode image) {
    const XmlNode pixels = child_named(image, "Pixels");
    return pixels.empty() || !child_named(pixels, "MetadataOnly").empty();
  });
  OmeFiles files(contents, root, images);
  if (contents.request.is_frame && !files.is_alone()) return {};

  std::vector<Series> all(images.size(), Series{.fault = "it was not asked for"});
  for (Index number = 0; number < std::ssize(images); ++number) {
    const Index wanted = contents.request.series.value_or(number);
    // The other images of a plate may lie in thousands of files.
    if (wanted != number && wanted < std::ssize(images)) continue;
    try {
      all[number] = image_series(root, images[number], contents, files);
    } catch (const InputError& error) {
      all[number].fault = contents.list.fault.empty() ? error.what() : contents.list.fault;
    } catch (const UnusableMetadata& cause) {
      if (images.size() == 1) throw;
      all[number].fault = cause.what();
    }
  }
  return all;
}

}  // namespace refocal::tiff
