#include "stages/engine_options.hpp"

#include <utility>

#include "engine/core/text.hpp"

namespace refocal {
namespace {

constexpr Index kMostStreams = 64;
constexpr Index kMostThreads = 1024;

DeviceChoice read_device(const Value& value) {
  if (value.is("auto")) return {};
  if (value.is("cpu")) return {Backend::cpu};
  if (value.is("cuda")) return {Backend::cuda};
  constexpr std::string_view kPrefix = "cuda:";
  if (value.text.starts_with(kPrefix)) {
    const Index ordinal = parse_integer(value.text.substr(kPrefix.size())).value_or(-1);
    if (ordinal >= 0 && std::in_range<int>(ordinal)) return {Backend::cuda, static_cast<int>(ordinal)};
  }
  value.refuse(R"("auto", "cpu", "cuda" or one GPU such as "cuda:1")");
}

}  // namespace

const OptionTable& engine_options() {
  using enum Option::Kind;
  const Value automatic = Value::of("auto");
  static const OptionTable table{
      {.name = "device", .help = "cpu, cuda or cuda:N; auto is the first GPU, else the CPU", .fallback = automatic},
      {.name = "streams",
       .kind = count,
       .help = "chunks on the device at once",
       .fallback = automatic,
       .most = kMostStreams},
      {.name = "chunk", .kind = size, .help = "input bytes a chunk, a target, such as 16MiB", .fallback = automatic},
      {.name = "memory", .kind = size, .help = "cap on working memory on the device", .fallback = automatic},
      {.name = "host_memory", .kind = size, .help = "cap on staging buffers and intermediates", .fallback = automatic},
      {.name = "scratch", .kind = path, .help = "folder for intermediates past that cap; default: beside the output"},
      {.name = "threads", .kind = count, .help = "threads on the host", .fallback = automatic, .most = kMostThreads},
      {.name = "precision",
       .kind = choice,
       .help = "single or double; auto is double only for float64 input",
       .words = {"auto", "single", "double"}},
  };
  return table;
}

EngineSettings read_settings(const Options& engine) {
  EngineSettings settings{.device = read_device(engine["device"])};
  if (const Value* value = engine.find("threads")) settings.threads = as_integer(*value, 1, kMostThreads);
  if (const Value* value = engine.find("streams")) settings.streams = as_integer(*value, 1, kMostStreams);
  if (const Value* value = engine.find("chunk")) settings.chunk_bytes = as_bytes(*value);
  if (const Value* value = engine.find("memory")) settings.device_memory = as_bytes(*value);
  if (const Value* value = engine.find("host_memory")) settings.host_memory = as_bytes(*value);
  if (const Value* value = engine.find("scratch")) settings.scratch = as_path(*value);
  return settings;
}

std::optional<Scalar> read_precision(const Options& engine) {
  if (engine["precision"].is("auto")) return std::nullopt;
  return engine["precision"].is("double") ? Scalar::float64 : Scalar::float32;
}

}  // namespace refocal
