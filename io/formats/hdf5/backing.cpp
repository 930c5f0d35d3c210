#include "io/formats/hdf5/backing.hpp"

#include <array>
#include <map>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"
#include "io/common/confinement.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/other_files.hpp"
#include "io/formats/hdf5/selections.hpp"
#include "io/formats/hdf5/truncation.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFindBacking = "read how a dataset is stored";
/// Virtual datasets that refer to each other would otherwise be followed for ever.
constexpr int kDeepestSource = 8;

void add_external_files(hid_t dataset, hid_t creation, std::vector<fs::path>& files) {
  const int count = check(H5Pget_external_count(creation), kFindBacking);
  if (count == 0) return;
  const Handle access(H5Dget_access_plist(dataset), kFindBacking);
  const fs::path prefix =
      read_name([&](char* name, std::size_t size) { return H5Pget_efile_prefix(access, name, size); });
  hsize_t left = H5Dget_storage_size(dataset);
  for (int index = 0; index < count && left > 0; ++index) {
    std::array<char, 4096> name{};
    off_t offset = 0;
    hsize_t bytes = 0;
    check(H5Pget_external(creation, index, name.size() - 1, name.data(), &offset, &bytes), kFindBacking);
    bytes = std::min(bytes, left);
    left -= bytes;
    const fs::path& file = files.emplace_back(platform::named_in(prefix, name.data()));
    std::error_code ignored;
    if (exists(file, ignored))
      check_confined(file, file_of(dataset), "its external file", std::vector(prefix.empty() ? 0 : 1, prefix));
    if (!is_regular_file(file, ignored) || file_size(file) < offset + bytes)
      throw InputError(text("its external file {} is missing or too short", file.string()));
  }
}

/// In a virtual source's name, %b is the number of a block, and %% a percent sign.
std::string name_for_block(std::string name, Index block) {
  for (std::size_t sign = name.find('%'); sign != std::string::npos; sign = name.find('%', sign + 1)) {
    name.replace(sign, 2, name[sign + 1] == 'b' ? std::to_string(block) : "%");
  }
  return name;
}

/// For a mapping that only HDF5 can follow. It would give zeros for the rest, or whatever follows in the file.
bool is_large_enough(const Shape& source, hid_t taken, hid_t filled) {
  if (check(H5Sget_select_type(taken), kFindBacking) == H5S_SEL_ALL)
    return element_count(source) >= H5Sget_select_npoints(filled);
  if (H5Sget_simple_extent_ndims(taken) != std::ssize(source)) return false;
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  if (H5Sget_select_bounds(taken, first.data(), last.data()) < 0) return true;  // It takes nothing.
  const auto holds = [](Index extent, hsize_t index) {
    return index == H5S_UNLIMITED || index < static_cast<hsize_t>(extent);
  };
  return std::equal(source.begin(), source.end(), last.begin(), holds);
}

/// HDF5 opens sources as it opened the virtual dataset, which fails in silence for one that a writer has open.
void check_hdf5_can_open_sources(const Backing& backing) {
  if (backing.growing_files.empty() || backing.growing_files.front() == backing.files.front()) return;
  throw InputError(text("HDF5 cannot map its virtual source {} while a writer has that open",
                        backing.growing_files.front().string()));
}

Backing backing_at_depth(hid_t dataset, int depth);

/// Goes through the mappings of one virtual dataset, and opens each source once.
class VirtualSurvey {
 public:
  VirtualSurvey(hid_t dataset, int depth, Backing& backing)
      : holder_(file_of(dataset)),
        shape_(shape_of_space(Handle(H5Dget_space(dataset), kFindBacking))),
        element_(read_as_number(Handle(H5Dget_type(dataset), kFindBacking))),
        depth_(depth),
        backing_(backing) {
    backing_.is_mosaic = element_ && element_->shape.empty();
  }

  void add_mapping(hid_t creation, std::size_t index) {
    const auto name_by = [&](auto get) {
      return read_name([&](char* name, std::size_t size) { return get(creation, index, name, size); });
    };
    const std::string file = name_by(H5Pget_virtual_filename);
    const std::string path = name_by(H5Pget_virtual_dsetname);
    const Selections selections{{H5Pget_virtual_srcspace(creation, index), kFindBacking},
                                {H5Pget_virtual_vspace(creation, index), kFindBacking}};
    if (check(H5Sget_select_type(selections.filled), kFindBacking) == H5S_SEL_NONE) return;
    const std::optional<Hyperslab> place = hyperslab_of(selections.filled, shape_);
    if (place && name_for_block(file + path, 0) != name_for_block(file + path, 1))
      return add_series(file, path, selections, *place);
    try {
      add_source(name_for_block(file, 0), name_for_block(path, 0), selections, place);
    } catch (const InputError& error) {
      add_missing(place ? clipped(*place, shape_) : bounds_of(selections.filled, shape_), error.what());
    }
  }

 private:
  struct Selections {
    Handle taken;
    Handle filled;
  };

  /// Each block on the endless axis has a source of its own. HDF5 ends a series at its first gap.
  void add_series(const std::string& file, const std::string& path, const Selections& selections, Hyperslab rest) {
    const std::size_t axis = std::ranges::find(rest, kEndless, &Stripes::size) - rest.begin();
    if (axis == rest.size()) throw InputError("it is damaged: a series of its virtual sources has an end");
    Index block = 0;
    try {
      for (; rest[axis].first < shape_[axis]; ++block, rest[axis].first += rest[axis].stride) {
        Hyperslab place = rest;
        place[axis].size = place[axis].width;
        add_source(name_for_block(file, block), name_for_block(path, block), selections, place);
      }
    } catch (const InputError& error) {
      return add_missing(clipped(rest, shape_), error.what());
    }
    const auto is_there = [&](Index number) {
      return !find_virtual_source(name_for_block(file, number), holder_).empty();
    };
    if (!is_there(block) && is_there(block + 1))
      add_missing(std::nullopt, text("its virtual source {} is missing", name_for_block(file, block)));
  }

  void add_source(const std::string& file, const std::string& path, const Selections& selections,
                  const std::optional<Hyperslab>& place) {
    const std::size_t member = find_member(file, path);
    const Shape& source = backing_.members[member].shape;
    const std::string too_small = text("its virtual source {}:{} is smaller than what is taken from it", file, path);
    std::optional<Mapping> mapping = place ? map_axes(selections.taken, source, *place, shape_) : std::nullopt;
    if (!mapping) {
      if (!is_large_enough(source, selections.taken, selections.filled)) throw InputError(too_small);
      backing_.is_mosaic = false;
      return;
    }
    for (Hyperslab& lacking : mapping->lacking) add_missing(std::move(lacking), too_small);
    if (mapping->tile) backing_.tiles.emplace_back(std::move(*mapping->tile)).member = member;
  }

  std::size_t find_member(const std::string& file, const std::string& path) {
    if (const auto known = numbers_.find({file, path}); known != numbers_.end()) return known->second;
    const fs::path found = find_virtual_source(file, holder_);
    if (found.empty()) throw InputError(text("its virtual source {} is missing", file));
    const Handle source(H5Dopen2(open_file(found), path.c_str(), H5P_DEFAULT),
                        text("open its virtual source {}:{}", file, path));
    const std::optional<Element> own = read_as_number(Handle(H5Dget_type(source), kFindBacking),
                                                      element_ ? std::optional(element_->dtype.scalar) : std::nullopt);
    if (element_ && (!own || own->dtype.complex != element_->dtype.complex || own->shape != element_->shape))
      throw InputError(text("its virtual source {}:{} holds another kind of element", file, path));
    const Backing nested = backing_at_depth(source, depth_ + 1);
    backing_.files.insert(backing_.files.end(), nested.files.begin(), nested.files.end());
    std::ranges::copy(nested.growing_files, std::back_inserter(backing_.growing_files));
    backing_.members.push_back({{found, path},
                                shape_of_space(Handle(H5Dget_space(source), kFindBacking)),
                                platform::facts_of(found).number,
                                own ? find_dense_values(source, *own) : std::nullopt});
    return numbers_[{file, path}] = backing_.members.size() - 1;
  }

  /// A source that is virtual itself is used only if it is whole.
  void add_missing(std::optional<Hyperslab> place, const std::string& cause) {
    if (depth_ > 0) throw InputError(cause);
    backing_.missing.push_back({std::move(place), cause});
  }

  fs::path holder_;
  Shape shape_;
  std::optional<Element> element_;
  int depth_;
  Backing& backing_;
  std::map<std::pair<std::string, std::string>, std::size_t> numbers_;
};

Backing backing_at_depth(hid_t dataset, int depth) {
  Backing backing{.files = {file_of(dataset)}};
  const Handle creation(H5Dget_create_plist(dataset), kFindBacking);
  if (is_being_written(dataset)) {
    backing.growing_files = backing.files;
    if (std::optional<MissingPart> rest = check_for_truncation(dataset, creation)) {
      if (depth > 0) throw InputError(rest->cause);
      backing.missing.push_back(std::move(*rest));
    }
  }
  check_filters(creation);
  add_external_files(dataset, creation, backing.files);
  if (check(H5Pget_layout(creation), kFindBacking) != H5D_VIRTUAL) return backing;
  if (depth == kDeepestSource) throw InputError("its virtual sources refer to each other in a circle");

  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count), kFindBacking);
  VirtualSurvey survey(dataset, depth, backing);
  for (std::size_t index = 0; index < count; ++index) survey.add_mapping(creation, index);
  if (backing.is_mosaic) return backing;
  // HDF5 would try the sources that were refused, which may lie anywhere or lead in a circle.
  if (!backing.missing.empty()) throw InputError(backing.missing.front().cause);
  check_hdf5_can_open_sources(backing);
  return backing;
}

}  // namespace

Backing find_backing(hid_t dataset) { return backing_at_depth(dataset, 0); }

void check_storage(hid_t dataset) {
  const Backing backing = find_backing(dataset);
  if (!backing.missing.empty()) throw InputError(backing.missing.front().cause);
  check_hdf5_can_open_sources(backing);
}

}  // namespace refocal::hdf5
