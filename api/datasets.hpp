#pragma once

// The arrays in files that a pipeline names.

#include <list>
#include <mutex>

#include "api/command.hpp"
#include "api/file_stamps.hpp"

namespace refocal::api {

/// An array in a file. It is held in memory, or else streamed from the command whenever it is read.
class Dataset final : public Interface, public std::enable_shared_from_this<Dataset> {
 public:
  /// Holds the array if it has at most `max_held_bytes`. Throws InputError.
  Dataset(std::string address, Index max_held_bytes, const CallerMonitor& monitor);

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] const DatasetHeader& header() const { return header_; }
  [[nodiscard]] bool is_held() const { return values_ != nullptr; }
  /// False once one of its files may have changed.
  [[nodiscard]] bool is_current() const { return stamps_.are_current(); }

  [[nodiscard]] std::unique_ptr<Source> source();

  /// Ends the command that streams it, which would keep writers out of the file. The next read starts another.
  void close();

 private:
  class Streamed;

  void read(const Region& part, std::byte* into, std::optional<Index> cached_chunks);

  std::string address_;
  FileStamps stamps_;
  DatasetHeader header_;
  std::shared_ptr<Buffer> values_;
  std::mutex mutex_;
  std::optional<OpenDataset> stream_;
};

/// Keeps the most recently used arrays until their files change, in at most a quarter of the memory that is free.
/// Threads may share it.
class DatasetCache {
 public:
  /// An array that is not here yet is streamed if it is too large to keep, or has more than `max_held_bytes`.
  std::shared_ptr<Dataset> open(const std::string& address, Index max_held_bytes, const CallerMonitor& monitor);

 private:
  std::shared_ptr<Dataset> find(const std::string& address);
  void keep(const std::shared_ptr<Dataset>& dataset, Index max_bytes);

  std::mutex mutex_;
  /// The most recently used comes first.
  std::list<std::shared_ptr<Dataset>> held_;
};

}  // namespace refocal::api
