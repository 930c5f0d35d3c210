#pragma once

#include "engine/platform/file.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/result_layout.hpp"
#include "io/resume/journal.hpp"
#include "stages/options/arrays.hpp"
#include "stages/pipeline_file.hpp"

namespace refocal::app {

/// Also digests what it is asked for. The input and other large arrays are known by their files, and the rest by their
/// content, so that they may move.
class FileLoader final : public ArrayLoader {
 public:
  explicit FileLoader(std::vector<std::filesystem::path>& opened) : opened_(opened) {}

  std::unique_ptr<Source> open_input(const Address& address) { return open_and_digest(address, -1); }

  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override {
    constexpr Index kMostDigestedBytes = 256 * kMiB;
    addresses_.push_back(address);
    return open_and_digest(Address::parse(address, folder), kMostDigestedBytes);
  }

  std::string read_text(const std::filesystem::path& file) override {
    std::string content = ArrayLoader::read_text(file);
    content_.add(content);
    return content;
  }

  /// It does not matter how the engine is set, nor where the arrays lie.
  [[nodiscard]] RunIdentity identify(Value document, Scalar precision) {
    std::erase_if(document.items, [](const Value& table) { return table.key == "engine"; });
    forget_addresses(document);
    return {content_.add(format_document(document)).add(DType{precision}.name()).hex(), streamed_.hex()};
  }

 private:
  std::unique_ptr<Source> open_and_digest(const Address& address, Index most_by_content) {
    const std::size_t first = opened_.size();
    std::unique_ptr<Source> source = hdf5::open_source(address, &opened_);
    if (source->spec().bytes() <= most_by_content) {
      content_.add(source->spec().describe());
      pour_out(*source, [&](std::span<const std::byte> bytes) {
        content_.add({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      });
    } else {
      streamed_.add(hdf5::as_result(address).dataset).add(source->spec().describe());
      for (const auto& file : std::span(opened_).subspan(first)) streamed_.add(platform::facts_of(file).stamp);
    }
    return source;
  }

  void forget_addresses(Value& value) const {
    if (contains(addresses_, value.text)) value.text.clear();
    for (Value& item : value.items) forget_addresses(item);
  }

  std::vector<std::filesystem::path>& opened_;
  std::vector<std::string> addresses_;
  Digest content_;
  Digest streamed_;
};

}  // namespace refocal::app
