// OME-TIFF, whose first description is XML that gives the axes and says which page holds each plane.

#include <pugixml.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal {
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
  if (!count || *count < 0) throw InputError(text("the {} of its OME metadata is missing or no count", name));
  return *count;
}

/// Throws if any plane lies in another file.
void refuse_other_files(XmlNode root, const std::vector<XmlNode>& images, const std::filesystem::path& path) {
  std::map<std::string_view, std::string_view> names_by_id;
  for (const XmlNode image : images) {
    for (const XmlNode planes : children_named(child_named(image, "Pixels"), "TiffData")) {
      if (const XmlNode id = child_named(planes, "UUID"); !id.empty()) {
        const std::string_view name = id.attribute("FileName").value();
        names_by_id.emplace(trimmed(id.child_value()).empty() ? name : trimmed(id.child_value()), name);
      }
    }
  }
  const std::string_view own_id = root.attribute("UUID").value();
  // A file that has been renamed, and has no identifier, still holds all planes if the map names no other.
  if (own_id.empty() && names_by_id.size() == 1) return;
  for (const auto& [id, name] : names_by_id) {
    if (id == own_id || ((own_id.empty() || id == name) && name == path.filename().string())) continue;
    throw InputError(text("it is one of a set of OME-TIFF files, with more planes in {}; export the set as one file",
                          name.empty() ? id : name));
  }
}

/// The directory of each plane. `letters` and `axes` are those outside a page, from the slowest.
Shape map_planes(XmlNode pixels, std::string_view letters, const Shape& axes, const TiffContents& contents) {
  const Index total = element_count(axes);
  const Index directories = std::ssize(contents.directories);
  const std::set<Index> full_size(contents.pages.begin(), contents.pages.end());
  std::vector<XmlNode> runs = children_named(pixels, "TiffData");
  if (runs.empty()) runs.emplace_back();
  std::map<Index, Index> planes;
  for (Index listed = 0; const XmlNode run : runs) {
    Index first = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const Index index = ome_count(run, text("First{}", letters[axis]), 0);
      first = index < axes[axis] && first < total ? first * axes[axis] + index : total;
    }
    const Index start = ome_count(run, "IFD", 0);
    Index count = ome_count(run, "PlaneCount", ome_count(run, "NumPlanes", run.attribute("IFD").empty() ? 0 : 1));
    count = std::min({count == 0 ? directories : count, directories - start, total - first});
    listed += std::max<Index>(count, 0);
    if (listed > 4 * directories) throw InputError("its OME metadata lists the same pages many times");
    for (Index i = 0; i < count; ++i) {
      if (const Index page = contents.directories[start + i]; full_size.contains(page)) planes[first + i] = page;
    }
  }
  if (std::ssize(planes) < total)
    throw InputError(text("it has {} of the {} planes that its OME metadata describes", planes.size(), total));
  Shape pages;
  for (const auto& plane : planes) pages.push_back(plane.second);
  return pages;
}

/// A "modulo" annotation says that one of Z, C and T also runs through a faster axis. Returns its length, or 1.
Index modulo_length(XmlNode root, XmlNode image, char letter) {
  const std::vector<XmlNode> references = children_named(image, "AnnotationRef");
  for (const XmlNode annotation : children_named(child_named(root, "StructuredAnnotations"), "XMLAnnotation")) {
    const auto names_it = [id = std::string_view(annotation.attribute("ID").value())](XmlNode reference) {
      return id == reference.attribute("ID").value();
    };
    const XmlNode along =
        child_named(child_named(child_named(annotation, "Value"), "Modulo"), text("ModuloAlong{}", letter));
    if (along.empty() || std::ranges::none_of(references, names_it)) continue;
    if (along.attribute("Start").empty()) return std::ssize(children_named(along, "Label"));
    const double steps = (along.attribute("End").as_double() - along.attribute("Start").as_double()) /
                         along.attribute("Step").as_double(1);
    return steps >= 0 && steps < 0x1p31 ? std::lround(steps) + 1 : 0;
  }
  return 1;
}

std::optional<TiffSeries> image_series(XmlNode root, XmlNode image, const TiffContents& contents) {
  const XmlNode pixels = child_named(image, "Pixels");
  const Shape& page = contents.page.shape;
  // A program that crops or converts pages may keep their description.
  if (ome_count(pixels, "SizeY", -1) != page[0] || ome_count(pixels, "SizeX", -1) != page[1]) return std::nullopt;
  const std::string_view order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")))
    throw InputError(text(R"(its OME metadata has the unknown DimensionOrder "{}")", order));
  const std::string letters(order.rbegin(), order.rend() - 2);
  Shape axes;
  for (const char letter : letters) {
    const Index length = std::max<Index>(ome_count(pixels, text("Size{}", letter), -1), 1);
    // SizeC counts each sample of a page.
    axes.push_back(letter == 'C' && length % page[2] == 0 ? length / page[2] : length);
  }
  Shape pages = map_planes(pixels, letters, axes, contents);
  Shape finer;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const Index inner = modulo_length(root, image, letters[axis]);
    if (inner == 0 || axes[axis] % inner != 0)
      throw InputError(text("the modulo annotation of its OME metadata does not divide Size{}", letters[axis]));
    finer.insert(finer.end(), {axes[axis] / inner, inner});
  }
  return stack_pages(contents, finer, std::move(pages));
}

}  // namespace

std::optional<TiffSeries> ome_series(const TiffContents& contents) {
  const std::vector<std::string> descriptions = contents.tags.descriptions();
  const auto xml = std::ranges::find_if(descriptions, [](const std::string& words) {
    return words.starts_with('<') && (words.find("<OME") != std::string::npos || words.ends_with(":OME>"));
  });
  if (xml == descriptions.end()) return std::nullopt;
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml->data(), xml->size()); !parsed)
    throw InputError(text("its OME metadata is damaged: {}", lower_case(parsed.description())));
  const XmlNode root = child_named(document.root(), "OME");
  if (const XmlNode part = child_named(root, "BinaryOnly"); !part.empty()) {
    throw InputError(text("it is one of a set of OME-TIFF files that {} describes; export the set as one file",
                          part.attribute("MetadataFile").value()));
  }
  std::vector<XmlNode> images = children_named(root, "Image");
  std::erase_if(images, [](XmlNode image) {
    const XmlNode pixels = child_named(image, "Pixels");
    return pixels.empty() || !child_named(pixels, "MetadataOnly").empty();
  });
  if (images.empty()) return std::nullopt;
  refuse_other_files(root, images, contents.path);
  if (images.size() > 1)
    throw InputError(
        text("it holds several arrays, as its OME metadata lists {} images; save each in its own file", images.size()));
  return image_series(root, images.front(), contents);
}

}  // namespace refocal
