#include "api/loader.hpp"

#include <algorithm>

#include "engine/core/text.hpp"

namespace refocal::api {

bool FilesInUse::are_current() const {
  return texts.are_current() &&
         std::ranges::all_of(datasets, [](const auto& named) { return named.second->is_current(); });
}

void FilesInUse::close() const {
  for (const auto& named : datasets) named.second->close();
}

RecordingLoader::RecordingLoader(const Document& document, DatasetCache& cache, std::optional<Index> host_memory,
                                 const CallerMonitor& monitor)
    : document_(document),
      cache_(cache),
      bytes_left_(host_memory.value_or(std::numeric_limits<Index>::max()) / 4),
      monitor_(monitor) {}

Dataset& RecordingLoader::dataset_at(const std::string& address) {
  if (const auto found = files_.datasets.find(address); found != files_.datasets.end()) return *found->second;
  // A command that streams an array would itself take more memory than this.
  constexpr Index kAlwaysHeldBytes = kMiB;
  const auto dataset = cache_.open(address, std::max(bytes_left_, kAlwaysHeldBytes), monitor_);
  if (dataset->is_held()) bytes_left_ -= dataset->header().spec.bytes();
  return *(files_.datasets[address] = dataset);
}

std::unique_ptr<Source> RecordingLoader::open(const std::string& address, const std::filesystem::path& /*folder*/) {
  const auto given = document_.arrays.find(address);
  std::unique_ptr<Source> source =
      given != document_.arrays.end() ? given->second.source() : dataset_at(address).source();
  record_ += text("{} in {}\n", source->spec().describe(), format_shape(source->chunk_layout().storage_chunk));
  return source;
}

LabelledSource RecordingLoader::open_further_input(const std::string& address, const std::filesystem::path& folder) {
  LabelledSource input{open(address, folder)};
  if (!document_.arrays.contains(address)) input.axes = dataset_at(address).header().axes;
  for (const Axis& axis : input.axes) {
    record_ += text("{} {} {}\n", axis.name, axis.unit, axis.coordinates.size());
    record_.append(reinterpret_cast<const char*>(axis.coordinates.data()), axis.coordinates.size() * sizeof(double));
  }
  return input;
}

std::string RecordingLoader::unit_of(const std::string& address, const std::filesystem::path& /*folder*/) {
  return document_.arrays.contains(address) ? "" : dataset_at(address).header().unit;
}

HostArray RecordingLoader::read(const std::string& address, const std::filesystem::path& folder) {
  HostArray array = ArrayLoader::read(address, folder);
  record_.append(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(Number));
  return array;
}

std::string RecordingLoader::read_text(const std::filesystem::path& file) {
  files_.texts.add({file});
  std::string content = ArrayLoader::read_text(file);
  record_ += text("{}\n{}", content.size(), content);
  return content;
}

}  // namespace refocal::api
