#include "runner/wire.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"

namespace refocal::wire {
namespace {

/// Whatever may be long goes into a payload.
constexpr std::size_t kMaxLineBytes = kMiB;

void require_protocol(bool holds, std::string_view fault) {
  if (!holds) throw RunError(text("librefocal and the refocal command misunderstand each other: {}", fault));
}

Json located_message(const char* type, std::string words, const std::string& pipeline) {
  Json message{{"type", type}};
  const std::size_t end = words.find(": ", pipeline.size());
  if (!pipeline.empty() && words.starts_with(pipeline + ':') && end != std::string::npos) {
    message["place"] = words.substr(0, end);
    words.erase(0, end + 2);
  }
  message["message"] = words;
  return message;
}

template <class Error>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Error*>(&error) != nullptr;
}

}  // namespace

void Channel::send(const Json& message) {
  const std::string line = to_text(message) + '\n';
  write(std::as_bytes(std::span(line)));
}

void Channel::send(const char* type, std::span<const std::byte> payload) {
  send({{"type", type}, {"bytes", payload.size()}});
  if (!payload.empty()) write(payload);
}

void Channel::send_text(const char* type, std::string_view payload) { send(type, std::as_bytes(std::span(payload))); }

Json Channel::receive() {
  std::string line;
  while (!line.ends_with('\n')) {
    require_protocol(line.size() < kMaxLineBytes, "a line is too long");
    read(std::as_writable_bytes(std::span(&line.append(1, ' ').back(), 1)));
  }
  Json message = Json::parse(line, nullptr, false);
  require_protocol(message.contains("type") && message["type"].is_string(), "a line is no message");
  return message;
}

Json Channel::expect(std::string_view type) { return checked(receive(), type); }

Json Channel::checked(Json message, std::string_view type) {
  const auto found = message["type"].get<std::string>();
  require_protocol(found == type, text("{} came in the place of {}", printable(found), type));
  return message;
}

void Channel::expect_data(std::span<std::byte> payload) {
  require_protocol(expect("data")["bytes"] == payload.size(), "the data has the wrong length");
  read(payload);
}

std::string Channel::expect_text(std::string_view type) {
  std::string payload(expect(type).at("bytes").get<std::size_t>(), '\0');
  read(std::as_writable_bytes(std::span(payload)));
  return payload;
}

Json greeting(const char* type) { return {{"type", type}, {"protocol", kProtocol}, {"version", REFOCAL_VERSION}}; }

bool is_of_this_version(const Json& first_message) {
  return first_message.value("protocol", Json()) == kProtocol &&
         first_message.value("version", Json()) == REFOCAL_VERSION;
}

Json array_message(const ArraySpec& spec, const ChunkLayout& layout) {
  return {{"type", "array"},
          {"shape", spec.shape},
          {"scalar", static_cast<int>(spec.dtype.scalar)},
          {"complex", spec.dtype.complex},
          {"storage_chunk", layout.storage_chunk},
          {"storage_chunk_bytes", layout.storage_chunk_bytes}};
}

ArraySpec spec_in(const Json& message) {
  const auto scalar = message.at("scalar").get<int>();
  auto shape = message.at("shape").get<Shape>();
  require_protocol(scalar >= 0 && scalar <= static_cast<int>(Scalar::float64) && std::ssize(shape) <= kMaxAxes &&
                       std::ranges::all_of(shape, [](Index extent) { return extent >= 0; }),
                   "an array has an unknown type or shape");
  return {std::move(shape), {static_cast<Scalar>(scalar), message.at("complex").get<bool>()}};
}

ChunkLayout layout_in(const Json& message) {
  return {message.at("storage_chunk").get<Shape>(), message.at("storage_chunk_bytes").get<Index>()};
}

Json region_message(const Region& region, std::optional<Index> cached_chunks) {
  Shape first;
  for (const Interval& interval : region) first.push_back(interval.begin);
  Json message{{"type", "region"}, {"first", first}, {"count", shape_of(region)}};
  if (cached_chunks) message["cached_chunks"] = *cached_chunks;
  return message;
}

Region region_in(const Json& message, const Shape& shape) {
  const auto first = message.at("first").get<Shape>();
  const auto count = message.at("count").get<Shape>();
  require_protocol(first.size() == shape.size() && count.size() == shape.size(), "a region has the wrong axes");
  Region region;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    require_protocol(first[axis] >= 0 && count[axis] > 0 && count[axis] <= shape[axis] - first[axis],
                     "a region lies outside its array");
    region.push_back({first[axis], count[axis]});
  }
  return region;
}

std::string axes_payload(const std::vector<Axis>& axes) {
  Json list = Json::array();
  for (const Axis& axis : axes)
    list.push_back({{"name", axis.name}, {"unit", axis.unit}, {"coordinates", axis.coordinates}});
  return to_text(list);
}

std::vector<Axis> axes_in(const std::string& payload) {
  std::vector<Axis> axes;
  for (const Json& axis : Json::parse(payload)) {
    axes.push_back({axis.at("name").get<std::string>(), axis.at("unit").get<std::string>(),
                    axis.at("coordinates").get<std::vector<double>>()});
  }
  return axes;
}

std::string files_payload(const std::vector<std::filesystem::path>& files) {
  std::string payload;
  for (const std::filesystem::path& file : files) payload += platform::absolute_path(file).string() + '\0';
  return payload;
}

std::vector<std::filesystem::path> files_in(const std::string& payload) {
  std::vector<std::filesystem::path> files;
  std::istringstream list(payload);
  for (std::string name; std::getline(list, name, '\0');) files.emplace_back(name);
  return files;
}

Json warning_message(const std::string& words, const std::string& pipeline) {
  return located_message("warning", words, pipeline);
}

Json error_message(const std::exception& error, const std::string& pipeline) {
  Json message = located_message("error", is_a<std::bad_alloc>(error) ? "out of host memory" : error.what(), pipeline);
  // Names come from files, and must stay text. Only a compiler's message has several lines.
  if (!is_a<CompilerError>(error)) message["message"] = printable(message["message"].get<std::string>());
  message["kind"] = "run";
  if (is_a<InputError>(error)) message["kind"] = "input";
  if (is_a<Interrupted>(error)) message["kind"] = "interrupted";
  return message;
}

void throw_error_in(const Json& message) {
  const auto words = message.at("message").get<std::string>();
  if (message.at("kind") == "input") throw InputError(words);
  if (message.at("kind") == "interrupted") throw Interrupted(words);
  throw RunError(words);
}

}  // namespace refocal::wire
