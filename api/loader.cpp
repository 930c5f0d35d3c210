#include "api/loader.hpp"

#include "api/command.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal::api {
namespace {

/// Held whole: it is no larger than the result, which the caller holds too.
std::unique_ptr<Source> load(const std::string& address, const CallerMonitor& monitor, FileStamps& stamps) {
  IncomingDataset dataset(address, monitor);
  stamps.add(dataset.files());
  if (dataset.spec().bytes() > platform::available_memory()) {
    throw InputError(text("{} is {}, which does not fit in memory", address, format_bytes(dataset.spec().bytes())));
  }
  const auto memory = std::make_shared<Buffer>(platform::allocate_pages(dataset.spec().bytes()));
  MemorySink sink(dataset.spec(), memory->data());
  dataset.read_into(sink, monitor);
  return std::make_unique<MemorySource>(dataset.spec(), memory->data(), MemoryKind::pageable, memory);
}

}  // namespace

std::unique_ptr<Source> RecordingLoader::open(const std::string& address, const std::filesystem::path& /*folder*/) {
  const auto given = document_.arrays.find(address);
  std::unique_ptr<Source> source =
      given != document_.arrays.end() ? given->second.source() : load(address, monitor_, stamps_);
  record_ += source->spec().describe() + '\n';
  return source;
}

HostArray RecordingLoader::read(const std::string& address, const std::filesystem::path& folder) {
  HostArray array = ArrayLoader::read(address, folder);
  record_.append(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(Number));
  return array;
}

std::string RecordingLoader::read_text(const std::filesystem::path& file) {
  stamps_.add({file});
  std::string content = ArrayLoader::read_text(file);
  record_ += text("{}\n{}", content.size(), content);
  return content;
}

}  // namespace refocal::api
