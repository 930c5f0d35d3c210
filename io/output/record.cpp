#include "io/output/record.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/common/base64.hpp"

namespace refocal {
namespace {

using RecordJson = nlohmann::ordered_json;

/// The numbers go on from those of HDF5 results, as they also say what the pipeline's defaults were.
constexpr int kRecordFormat = 2;

constexpr const char* kDamagedRecord = "the record of its pipeline is damaged";

void require_sound_record(bool holds) {
  if (!holds) throw InputError(kDamagedRecord);
}

template <class T>
std::string encode_values(const std::vector<T>& values) {
  return to_base64(as_bytes(std::span(values)));
}

template <class T>
std::vector<T> decode_values(const RecordJson& digits, Index count) {
  const std::optional<std::vector<std::byte>> bytes = from_base64(digits.get_ref<const std::string&>());
  if (!bytes || std::ssize(*bytes) != count * Index{sizeof(T)}) throw InputError(kDamagedRecord);
  std::vector<T> values(count);
  std::ranges::copy(*bytes, as_writable_bytes(std::span(values)).begin());
  return values;
}

Shape decode_shape(const RecordJson& extents) {
  require_sound_record(extents.is_array() && std::ssize(extents) <= kMaxAxes &&
                       std::ranges::all_of(extents, [](const RecordJson& n) { return n.is_number_unsigned(); }));
  auto shape = extents.get<Shape>();
  require_sound_record(std::ranges::all_of(shape, [](Index extent) { return extent >= 0; }));
  element_count(shape);
  return shape;
}

DType decode_dtype(const std::string& name) {
  for (int scalar = 0; scalar <= static_cast<int>(Scalar::float64); ++scalar) {
    for (const bool complex : {false, true}) {
      if (const DType dtype{static_cast<Scalar>(scalar), complex}; dtype.name() == name) return dtype;
    }
  }
  throw InputError(text("the record of its pipeline has the unknown type {}", printable(name)));
}

RecordJson encode_axes(std::vector<Axis> axes, std::size_t rank) {
  axes.resize(rank);
  RecordJson list = RecordJson::array();
  for (const Axis& axis : axes) {
    RecordJson& entry = list.emplace_back();
    if (!axis.is_known()) continue;
    entry = {{"name", axis.name}, {"unit", axis.unit}, {"float64", encode_values(axis.coordinates)}};
    if (!axis.exact.empty()) entry["int64"] = encode_values(axis.exact);
    if (!axis.attributes.empty()) entry["attributes"] = axis.attributes;
  }
  return list;
}

std::vector<Axis> decode_axes(const RecordJson& list, const Shape& shape) {
  require_sound_record(list.size() == shape.size());
  std::vector<Axis> axes(shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const RecordJson& entry = list.at(i);
    if (entry.is_null()) continue;
    Axis& axis = axes[i];
    axis = {entry.at("name"), entry.at("unit"), decode_values<double>(entry.at("float64"), shape[i])};
    require_sound_record(axis.is_known() &&
                         std::ranges::all_of(axis.coordinates, [](double at) { return std::isfinite(at); }));
    if (entry.contains("int64")) axis.exact = decode_values<std::int64_t>(entry.at("int64"), shape[i]);
    if (entry.contains("attributes")) entry.at("attributes").get_to(axis.attributes);
  }
  return axes;
}

/// Coordinates or a reading. The values lie in the record.
struct RecordedNumbers {
  std::string dataset;
  ArraySpec spec;
  const void* values;
  std::string remark;
};

/// As in an HDF5 result, a name that is taken gets a number, and "data" is always taken.
std::vector<RecordedNumbers> name_recorded_numbers(const Record& record) {
  std::vector<RecordedNumbers> all;
  const auto add = [&](std::string name, ArraySpec spec, const void* values, const char* role, std::string_view unit) {
    std::ranges::replace(name, '/', '_');
    std::string dataset = '/' + name;
    for (int suffix = 2; dataset == "/data" || std::ranges::count(all, dataset, &RecordedNumbers::dataset) > 0;)
      dataset = text("/{}_{}", name, suffix++);
    all.push_back({dataset, std::move(spec), values, unit.empty() ? role : text("{}, in {}", role, unit)});
  };
  for (const Axis& axis : record.axes) {
    if (!axis.is_known()) continue;
    const Shape shape{std::ssize(axis.coordinates)};
    axis.exact.empty() ? add(axis.name, {shape, {Scalar::float64}}, axis.coordinates.data(), "coordinates", axis.unit)
                       : add(axis.name, {shape, {Scalar::int64}}, axis.exact.data(), "coordinates", axis.unit);
  }
  for (const Reading& reading : record.readings)
    add(reading.name, spec_of(reading), reading.values.data(), "reading", reading.unit);
  return all;
}

Input input_of_copy(const Address& address, const ArraySpec& spec, const void* values, std::vector<Axis> axes) {
  const auto* const first = static_cast<const std::byte*>(values);
  const auto copy = std::make_shared<const std::vector<std::byte>>(first, first + spec.bytes());
  return {std::make_unique<MemorySource>(spec, copy->data(), MemoryKind::pageable, copy), address, std::move(axes)};
}

}  // namespace

Record record_of(const ResultContent& content, std::size_t output, std::vector<Reading> readings) {
  const Provenance& provenance = content.provenance;
  const OutputArray& array = content.outputs.at(output);
  Record record{.made = {provenance.pipeline, provenance.input, provenance.run, kRecordFormat},
                .output = output == 0 ? "" : array.name,
                .shape = array.spec.shape,
                .axes = array.axes,
                .readings = std::move(readings),
                .arrays = provenance.arrays};
  record.axes.resize(record.shape.size());
  return record;
}

std::string encode_record(const Record& record) {
  RecordJson readings = RecordJson::array();
  for (const auto& [name, unit, shape, values] : record.readings)
    readings.push_back({{"name", name}, {"unit", unit}, {"shape", shape}, {"float64", encode_values(values)}});
  RecordJson arrays = RecordJson::array();
  for (const auto& [spec, bytes, axes] : record.arrays) {
    arrays.push_back({{"type", spec.dtype.name()},
                      {"shape", spec.shape},
                      {"axes", encode_axes(axes, spec.rank())},
                      {"values", encode_values(bytes)}});
  }
  const RecordJson json{{"refocal_format", record.made.format},
                        {"refocal_version", REFOCAL_VERSION},
                        {"refocal_input", record.made.input},
                        {"refocal_pipeline", record.made.pipeline},
                        {"refocal_run", record.made.run},
                        {"output", record.output},
                        {"shape", record.shape},
                        {"axes", encode_axes(record.axes, record.shape.size())},
                        {"readings", std::move(readings)},
                        {"arrays", std::move(arrays)}};
  // A file's name need not be UTF-8.
  return json.dump(-1, ' ', true, RecordJson::error_handler_t::replace);
}

Record decode_record(std::string_view json) try {
  // The library copies values by recursion, so nesting without end would overflow the stack.
  const RecordJson root = RecordJson::parse(json, [](int depth, RecordJson::parse_event_t, RecordJson&) {
    constexpr int kMaxDepth = 16;
    require_sound_record(depth <= kMaxDepth);
    return true;
  });
  const auto format = root.at("refocal_format").get<double>();
  if (format > kRecordFormat) {
    throw InputError(
        text("a later release of Refocal wrote it, in format {}, and this one reads up to {}", format, kRecordFormat));
  }
  Record record{.made = {root.at("refocal_pipeline"), root.at("refocal_input"), root.at("refocal_run"), kRecordFormat},
                .output = root.at("output"),
                .shape = decode_shape(root.at("shape"))};
  record.axes = decode_axes(root.at("axes"), record.shape);
  for (const RecordJson& entry : root.at("readings")) {
    const Shape shape = decode_shape(entry.at("shape"));
    record.readings.push_back(
        {entry.at("name"), entry.at("unit"), shape, decode_values<double>(entry.at("float64"), element_count(shape))});
  }
  for (const RecordJson& entry : root.at("arrays")) {
    const ArraySpec spec{decode_shape(entry.at("shape")), decode_dtype(entry.at("type"))};
    record.arrays.push_back(
        {spec, decode_values<std::byte>(entry.at("values"), spec.bytes()), decode_axes(entry.at("axes"), spec.shape)});
  }
  return record;
} catch (const RecordJson::exception&) {
  throw InputError(kDamagedRecord);
}

Catalogue list_recorded(const Record& record) {
  Catalogue all;
  for (const RecordedNumbers& numbers : name_recorded_numbers(record)) {
    all.push_back({.name = numbers.dataset,
                   .spec = numbers.spec,
                   .remark = numbers.remark,
                   .written_by_refocal = true,
                   .accompanies_result = true});
  }
  return all;
}

std::optional<Input> open_recorded(const Record& record, const Address& address) {
  for (std::size_t number = 0; const auto& [spec, bytes, axes] : record.arrays) {
    if (address.dataset == recorded_array_dataset(number++)) return input_of_copy(address, spec, bytes.data(), axes);
  }
  for (const RecordedNumbers& numbers : name_recorded_numbers(record)) {
    if (address.dataset == numbers.dataset) return input_of_copy(address, numbers.spec, numbers.values, {});
  }
  return std::nullopt;
}

}  // namespace refocal
