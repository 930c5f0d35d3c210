#include "io/formats/zarr/output/layout.hpp"

#include <algorithm>
#include <set>

#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/formats/zarr/output/arrays.hpp"
#include "io/formats/zarr/output/ome.hpp"
#include "io/formats/zarr/store.hpp"
#include "io/output/storage_chunk.hpp"
#include "io/sources/converted.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

/// The numbers go on from those of HDF5 results, as they also say what the pipeline's defaults were.
constexpr int kStoreFormat = 2;
constexpr const char* kValuesName = "0";
constexpr const char* kRecordedName = "recorded";

/// Gives the members of a group names that any file system takes, and that differ in more than their case.
class MemberNames {
 public:
  /// Windows keeps some names for devices, and a Zarr from any system may be copied there.
  MemberNames() {
    for (int number = 0; number <= 9; ++number) taken_.insert({text("com{}", number), text("lpt{}", number)});
  }

  std::string claim(std::string wanted) {
    constexpr std::size_t kMaxLetters = 100;
    wanted.resize(std::min(wanted.size(), kMaxLetters));
    std::ranges::replace_if(wanted, [](char letter) { return !is_identifier(std::string{'a', letter}); }, '_');
    // Zarr keeps names that start with two underscores for itself.
    if (wanted.empty() || wanted.starts_with("__")) wanted.insert(0, "array");
    std::string name = wanted;
    for (int suffix = 2; !taken_.insert(lower_case(name)).second; ++suffix) name = text("{}_{}", wanted, suffix);
    return name;
  }

 private:
  std::set<std::string> taken_{kValuesName, kRecordedName, "data", "aux", "con", "nul", "prn"};
};

/// The further outputs get their names first.
std::vector<std::string> claim_output_groups(const ResultContent& content, MemberNames& names) {
  std::vector<std::string> groups{""};
  for (const OutputArray& output : std::span(content.outputs).subspan(1)) groups.push_back(names.claim(output.name));
  return groups;
}

/// By this, --force knows an array or a group as ours.
Json marked(const char* role, Json more = Json::object()) {
  more["role"] = role;
  return {{kOwnAttribute, std::move(more)}};
}

Shape one_chunk(Shape shape) {
  for (Index& extent : shape) extent = std::max<Index>(extent, 1);
  return shape;
}

/// Small chunks keep all threads busy, and are quick to view. A large array has larger ones, to spare files.
Shape choose_chunk(const ArraySpec& spec, const Shape& tile) {
  constexpr Index kUsualFiles = 16384;
  if (spec.elements() <= 1) return one_chunk(spec.shape);
  Shape chunk = storage_chunk_within(spec, tile, std::clamp(spec.bytes() / kUsualFiles, kMiB, 16 * kMiB));
  // The last chunk along an axis is stored whole, so it should be nearly full.
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    if (const Index length = spec.shape[axis]; tile[axis] == length)
      chunk[axis] = ceil_div(length, ceil_div(length, chunk[axis]));
  }
  return chunk;
}

void write_coordinates(const fs::path& group, const std::string& name, const Axis& axis) {
  Json attributes = marked("axis", {{"name", axis.name}});
  if (!axis.unit.empty()) attributes["units"] = axis.unit;
  for (const auto& [key, value] : axis.attributes) attributes[key] = value;
  const bool is_exact = !axis.exact.empty();
  const ArraySpec spec{{std::ssize(axis.coordinates)}, {is_exact ? Scalar::int64 : Scalar::float64}};
  create_array(group / name, {spec, one_chunk(spec.shape), {name}, attributes});
  ChunkSink(group / name).write_all(is_exact ? as_bytes(std::span(axis.exact)) : as_bytes(std::span(axis.coordinates)));
}

/// Makes the array "0" and those of its axes, and returns the attributes of their group.
Json create_image(const fs::path& group, NewArray values, std::vector<Axis> axes, MemberNames& names) {
  axes.resize(values.spec.rank());
  std::vector<std::string>& dimensions = values.dimension_names;
  for (const Axis& axis : axes) {
    dimensions.push_back(axis.is_known() ? names.claim(axis.name) : "");
    if (axis.is_known()) write_coordinates(group, dimensions.back(), axis);
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (dimensions[axis].empty()) dimensions[axis] = names.claim(usual_axis_name(axes, axis));
  }
  values.attributes = marked("values");
  create_array(group / kValuesName, values);
  Json attributes = marked("output", {{"values", kValuesName}});
  if (Json image = describe_image(kValuesName, axes, dimensions); !image.is_null())
    attributes["ome"] = std::move(image);
  return attributes;
}

void write_recorded_array(const fs::path& group, const Provenance::Array& array) {
  std::unique_ptr<Source> source = std::make_unique<MemorySource>(array.spec, array.bytes.data());
  // Zarr has no complex integers.
  if (const DType dtype = array.spec.dtype; dtype.complex && !is_working(dtype.scalar)) {
    const bool is_narrow = DType{dtype.scalar}.bytes() <= 2;
    source = make_converted_source(std::move(source), nullptr, {.to = is_narrow ? Scalar::float32 : Scalar::float64});
  }
  const ArraySpec& spec = source->spec();
  const Buffer values = allocate_bytes(spec.bytes());
  CallingThread thread;
  if (spec.elements() > 0) source->read(whole(spec.shape), {values.data(), whole(spec.shape)}, thread);
  MemberNames names;
  create_group(group, create_image(group, {spec, one_chunk(spec.shape)}, array.axes, names));
  ChunkSink(group / kValuesName).write_all(bytes_of(values));
}

std::string create_reading(const fs::path& store, const Reading& reading, MemberNames& names) {
  std::string name = names.claim(reading.name);
  NewArray array{spec_of(reading), one_chunk(reading.shape), {}, marked("reading")};
  for (std::size_t axis = 0; axis < reading.shape.size(); ++axis)
    array.dimension_names.push_back(names.claim(text("{}_dim_{}", name, axis)));
  if (!reading.unit.empty()) array.attributes["units"] = reading.unit;
  create_array(store / name, array);
  return name;
}

std::vector<fs::path> folders_in(const fs::path& store, const Json& record, std::string_view key) {
  std::vector<fs::path> folders;
  for (const Json& path : member(record, key)) {
    if (!stays_inside(text_in(path))) refuse_member(record, key);
    folders.push_back(store / text_in(path));
  }
  return folders;
}

}  // namespace

std::vector<std::string> output_paths(const ResultContent& content) {
  MemberNames names;
  std::vector<std::string> paths = claim_output_groups(content, names);
  for (std::string& path : paths) path = (fs::path(path) / kValuesName).generic_string();
  return paths;
}

std::string recorded_array_path(std::size_t number) { return text("{}/option_{}", kRecordedName, number); }

void lay_out(const fs::path& store, const ResultOrder& order, const std::vector<Shape>& tiles,
             const std::string& parts) {
  const auto& [outputs, readings, provenance] = order.content;
  const auto create_output = [&, &all = outputs](const fs::path& group, std::size_t number, MemberNames& members) {
    const ArraySpec& spec = all[number].spec;
    return create_image(group, {.spec = spec, .chunk = choose_chunk(spec, tiles.at(number)), .codec = order.form.codec},
                        all[number].axes, members);
  };
  MemberNames names;
  const std::vector<std::string> groups = claim_output_groups(order.content, names);
  Json attributes = create_output(store, 0, names);
  for (std::size_t number = 1; number < groups.size(); ++number) {
    MemberNames members;
    create_group(store / groups[number], create_output(store / groups[number], number, members));
  }
  std::vector<std::string> reading_names;
  for (const Reading& reading : readings) reading_names.push_back(create_reading(store, reading, names));
  if (!provenance.arrays.empty()) create_group(store / kRecordedName, marked("record"));
  for (std::size_t number = 0; number < provenance.arrays.size(); ++number)
    write_recorded_array(store / recorded_array_path(number), provenance.arrays[number]);

  Json& record = attributes[kOwnAttribute];
  record.update({{"format", kStoreFormat},
                 {"version", REFOCAL_VERSION},
                 {"input", provenance.input},
                 {"pipeline", provenance.pipeline},
                 {"run", provenance.run},
                 {"outputs", output_paths(order.content)},
                 {"readings", reading_names}});
  if (!outputs.front().name.empty()) record["name"] = outputs.front().name;
  if (!parts.empty()) record["parts"] = parts;
  create_group(store, attributes);
}

StoreRecord read_store_record(const fs::path& store) {
  const Node root(store);
  const Json& record = member(root.attributes, kOwnAttribute);
  const Json& format = member(record, "format");
  if (!format.is_number()) return {};
  if (format > kStoreFormat) {
    throw InputError(text("a later release of Refocal wrote it, in format {}, and this one reads up to {}",
                          excerpt(format), kStoreFormat));
  }
  const auto words = [&](std::string_view key) { return text_in(member(record, key)); };
  return {{words("pipeline"), words("input"), words("run"), kStoreFormat},
          folders_in(store, record, "outputs"),
          folders_in(store, record, "readings"),
          words("parts")};
}

}  // namespace refocal::zarr
