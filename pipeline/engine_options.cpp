#include "pipeline/engine_options.hpp"

#include <utility>

#include "engine/core/text.hpp"

namespace refocal {
namespace {

constexpr std::size_t kMaxGpus = 64;
constexpr Index kMaxStreams = 64;
constexpr Index kMaxThreads = 1024;

DeviceChoice read_device(const Value& value) {
  if (value.is("auto")) return {};
  if (value.is("cpu")) return {Backend::cpu};
  if (value.is("cuda")) return {Backend::cuda};
  if (value.is("cuda:all")) return {.backend = Backend::cuda, .all = true};
  constexpr std::string_view kPrefix = "cuda:";
  constexpr const char* kForms = R"("auto", "cpu", "cuda", "cuda:all" or up to 64 GPUs such as "cuda:1" or "cuda:0,1")";
  if (!value.text.starts_with(kPrefix)) value.refuse(kForms);
  DeviceChoice choice{Backend::cuda};
  for (const std::string_view word : split(std::string_view(value.text).substr(kPrefix.size()), ',')) {
    const Index gpu = parse_integer(word).value_or(-1);
    if (gpu < 0 || !std::in_range<int>(gpu)) value.refuse(kForms);
    choice.gpus.push_back(static_cast<int>(gpu));
  }
  if (choice.gpus.empty() || choice.gpus.size() > kMaxGpus) value.refuse(kForms);
  return choice;
}

}  // namespace

const OptionTable& engine_options() {
  using enum Option::Kind;
  const Value automatic = Value::of("auto");
  static const OptionTable table{
      {.name = "device",
       .kind = word,
       .help = "Where to compute: cpu, cuda, cuda:all, or some GPUs such as cuda:0,1. The default is the first GPU, or "
               "the CPU if there is none",
       .fallback = automatic},
      {.name = "streams",
       .kind = count,
       .help = "How many chunks each device works on at once, from 1 to 64",
       .fallback = automatic,
       .max = kMaxStreams},
      {.name = "chunk",
       .kind = size,
       .help = "About how much of the input goes into one chunk, such as 16MiB",
       .fallback = automatic},
      {.name = "memory",
       .kind = size,
       .help = "The most memory to use on each GPU, such as 2GiB",
       .fallback = automatic},
      {.name = "host_memory",
       .kind = size,
       .help = "The most main memory (RAM) to use, such as 8GiB",
       .fallback = automatic},
      {.name = "scratch", .kind = path, .help = "The folder for temporary files. The default is the output's folder"},
      {.name = "threads",
       .kind = count,
       .help = "How many CPU threads to use. The default is one for each core",
       .fallback = automatic,
       .max = kMaxThreads},
      {.name = "precision",
       .kind = choice,
       .help = "The precision to compute in. auto is double for float64 and for 32-bit and 64-bit integers, and "
               "otherwise single. It also lets backproject round the samples of many frames to half precision",
       .words = {"auto", "single", "double"}},
  };
  return table;
}

EngineSettings read_settings(const Options& engine) {
  EngineSettings settings{.device = read_device(engine["device"])};
  if (const Value* value = engine.find("threads")) settings.threads = as_integer(*value, 1, kMaxThreads);
  if (const Value* value = engine.find("streams")) settings.streams = as_integer(*value, 1, kMaxStreams);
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
