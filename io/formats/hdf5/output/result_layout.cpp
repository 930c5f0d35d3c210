#include "io/formats/hdf5/output/result_layout.hpp"

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/companions.hpp"
#include "io/formats/hdf5/output/names.hpp"
#include "io/formats/hdf5/output/provenance.hpp"

namespace refocal::hdf5 {
namespace {

std::vector<hsize_t> as_sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

Handle creation_for(const Writer& writer, const Dense& /*storage*/) { return writer.dense_creation(); }

Handle creation_for(const Writer& writer, const Chunked& /*storage*/) {
  return {H5Pcreate(H5P_DATASET_CREATE), writer.action()};
}

Handle creation_for(const Writer& writer, const Compressed& storage) {
  const std::string& action = writer.action();
  Handle creation(H5Pcreate(H5P_DATASET_CREATE), action);
  const std::vector<hsize_t> chunk = as_sizes(writer.stored_shape(storage.chunk));
  check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()), action);
  check(H5Pset_shuffle(creation), action);
  const unsigned level = kCompressionLevel;
  check(storage.codec == Codec::gzip ? H5Pset_deflate(creation, level)
                                     : H5Pset_filter(creation, kZstdFilter, H5Z_FLAG_OPTIONAL, 1, &level),
        action);
  return creation;
}

/// `count` blocks of this length along the axis, and all along the others.
Handle select_blocks(const Shape& shape, std::size_t axis, Interval first, Index stride, Index count) {
  std::vector<hsize_t> start(shape.size());
  std::vector<hsize_t> block = as_sizes(shape);
  std::vector<hsize_t> strides = block;
  std::vector<hsize_t> counts(shape.size(), 1);
  start[axis] = first.begin;
  block[axis] = first.size;
  strides[axis] = stride;
  counts[axis] = count;
  Handle space = make_space(shape);
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), strides.data(), counts.data(), block.data()),
        "select a part");
  return space;
}

/// Records the folder, and returns it as a virtual source must spell it.
std::string name_parts(const Writer& writer, const std::string& folder) {
  if (!has_attribute(writer.file(), kPartsAttribute))
    write_string(writer.file(), kPartsAttribute, folder, writer.action());
  std::string spelt;
  for (const char letter : folder) spelt.append(letter == '%' ? 2 : 1, letter);  // Alone, it starts a pattern.
  return spelt;
}

Handle select_box(const Shape& shape, const Region& box) {
  Handle space = make_space(shape);
  if (box == whole(shape)) return space;
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, as_sizes(nth_position(box, 0)).data(), nullptr,
                            as_sizes(shape_of(box)).data(), nullptr),
        "select a part");
  return space;
}

Handle creation_for(const Writer& writer, const InShares& storage) {
  const std::string folder = name_parts(writer, storage.folder);
  Handle creation(H5Pcreate(H5P_DATASET_CREATE), writer.action());
  for (Index share = 0; const std::vector<Region>& boxes : storage.boxes) {
    const std::string file = text("{}/{}", folder, InParts::file_name(share++));
    for (std::size_t box = 0; box < boxes.size(); ++box) {
      check(H5Pset_virtual(creation, select_box(storage.shape, boxes[box]), file.c_str(),
                           InShares::box_name(storage.output, box).c_str(), make_space(shape_of(boxes[box]))),
            writer.action());
    }
  }
  return creation;
}

Handle creation_for(const Writer& writer, const InParts& storage) {
  const auto& [shape, axis, block, parts] = storage.distribution;
  const std::string folder = name_parts(writer, storage.folder);
  Handle creation(H5Pcreate(H5P_DATASET_CREATE), writer.action());
  for (Index part = 0; part < parts; ++part) {
    const auto map = [&, &distribution = storage.distribution](Interval in_result, Index count, Index in_part) {
      if (in_result.size == 0) return;
      const Index length = count * in_result.size;
      check(
          H5Pset_virtual(creation,
                         select_blocks(distribution.shape, distribution.axis, in_result,
                                       distribution.parts * distribution.block, count),
                         text("{}/{}", folder, InParts::file_name(part)).c_str(), storage.dataset().c_str(),
                         select_blocks(distribution.part_shape(part), distribution.axis, {in_part, length}, length, 1)),
          writer.action());
    };
    const Index blocks = storage.distribution.whole_blocks(part);
    map({part * block, block}, blocks, 0);
    map({shape[axis] / block * block, storage.distribution.remainder(part)}, 1, blocks * block);
  }
  return creation;
}

/// Adds the outputs' axes and the readings, and returns where the readings lie.
Shape add_companions(const Writer& writer, const std::string& group, const std::vector<Handle>& datasets,
                     const ResultContent& content) {
  Companions companions(writer, group, std::ranges::any_of(content.outputs, has_known_axis, &OutputArray::axes));
  for (std::size_t i = 0; i < datasets.size(); ++i)
    companions.add_axes(datasets[i], content.outputs[i].axes, i == 0 ? "" : content.outputs[i].name);
  Shape offsets;
  for (const Reading& reading : content.readings) offsets.push_back(companions.add_reading(reading));
  return offsets;
}

}  // namespace

std::string InParts::file_name(Index part) { return text("{:03}.h5", part); }

std::string InParts::dataset() const { return output == 0 ? "/data" : text("/output_{}", output); }

std::string InShares::box_name(std::size_t output, std::size_t box) {
  return output == 0 ? text("/box_{}", box) : text("/output_{}_box_{}", output, box);
}

LaidOut lay_out(const std::filesystem::path& path, const Address& address, const ResultContent& content,
                const std::vector<Storage>& storage, Growth growth) {
  const auto held = lock();
  const auto [names, alias] = name_outputs(address, content.outputs);
  Writer writer = Writer::create(path, as_result(address), growth);
  LaidOut laid_out;
  Shape& offsets = laid_out.layout.offsets;
  {
    std::vector<Handle> datasets;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Handle creation = std::visit([&](const auto& kind) { return creation_for(writer, kind); }, storage.at(i));
      const Handle& dataset = datasets.emplace_back(writer.add_dataset(names[i], content.outputs[i].spec, creation));
      offsets.push_back(std::holds_alternative<Dense>(storage[i]) || writer.grows() ? writer.offset_of(dataset) : 0);
      if (i > 0) write_string(dataset, kRoleAttribute, "output", writer.action());
    }
    const std::string group = group_of(names.front());
    if (!alias.empty()) {
      writer.add_link(datasets.front(), alias);
      write_string(datasets.front(), kAliasAttribute, alias.substr(group.size()), writer.action());
    }
    std::ranges::copy(add_companions(writer, group, datasets, content), std::back_inserter(offsets));
    laid_out.attributes_left_out = add_provenance(writer, datasets, content);
  }
  writer.close();
  laid_out.layout.file_bytes = static_cast<Index>(file_size(path));
  return laid_out;
}

Shape lay_out_part(const std::filesystem::path& path, const NamedSpecs& datasets, const std::string& stamp) {
  const auto held = lock();
  Writer writer = Writer::create(path, {path});
  if (!stamp.empty()) write_string(writer.file(), kShareAttribute, stamp, writer.action());
  Shape offsets;
  for (const auto& [name, spec] : datasets)
    offsets.push_back(writer.offset_of(writer.add_dataset(name, spec, writer.dense_creation())));
  writer.close();
  return offsets;
}

Index offset_of_values(const Address& address) {
  const auto held = lock();
  const std::string action = "read " + address.file.string();
  const Handle dataset(H5Dopen2(open_file(address.file), address.dataset.c_str(), H5P_DEFAULT), action);
  return check(static_cast<Index>(H5Dget_offset(dataset)), action);
}

void add_chunks(const std::filesystem::path& path, const Address& address, const Shape& shape, const Shape& chunk,
                const std::function<Buffer(Index)>& fetch) {
  const auto held = lock();
  Writer writer = Writer::reopen(path, address);
  {
    const Handle result(H5Dopen2(writer.file(), address.dataset.c_str(), H5P_DEFAULT), writer.action());
    const Index count = element_count(tile_counts(shape, chunk));
    for (Index number = 0; number < count; ++number) {
      const Region box = nth_tile(writer.stored_shape(shape), writer.stored_shape(chunk), number);
      const Buffer bytes = fetch(number);
      check<RunError>(
          H5Dwrite_chunk(result, H5P_DEFAULT, 0, as_sizes(nth_position(box, 0)).data(), bytes.bytes(), bytes.data()),
          writer.action());
    }
  }
  writer.close();
}

}  // namespace refocal::hdf5
