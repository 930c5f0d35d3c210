#pragma once

#include <deque>

#include "io/result/content.hpp"
#include "io/result/dense_sink.hpp"
#include "io/resume/journal.hpp"

namespace refocal {

/// One share's file. It holds the share's boxes of the result, and each reading whole, with zeros for other shares'.
class PartFile final : public Sink {
 public:
  /// Makes it, and notes in the journal where things lie.
  static void create(const std::filesystem::path& path, const ResultContent& content, const std::vector<Region>& boxes,
                     const std::string& stamp, Journal& journal);

  PartFile(const std::filesystem::path& path, const ResultContent& content, std::vector<Region> boxes,
           const Journal& journal);

  /// For the values, and for each reading.
  [[nodiscard]] std::vector<Sink*> sinks();
  [[nodiscard]] const std::shared_ptr<platform::File>& file() const { return file_; }

  void write(const ConstBlock& block, Executor& executor) override;

 private:
  std::shared_ptr<platform::File> file_;
  std::vector<Region> boxes_;
  /// Those of the boxes, and then of the readings.
  std::deque<DenseSink> sinks_;
};

/// What tells a share's part from any other, of this run or another.
std::string stamp_of(const Manifest& manifest, Index share);

/// False also for a file that is missing or cut short.
bool has_stamp(const std::filesystem::path& part, const std::string& stamp);

/// Adds what a finished part has of a reading to what the others have.
void add_reading(const std::filesystem::path& part, std::size_t reading, std::span<std::byte> values);

}  // namespace refocal
