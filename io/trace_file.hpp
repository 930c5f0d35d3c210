#pragma once

#include <fstream>
#include <set>

#include "engine/runtime/monitor.hpp"
#include "io/output/pending_file.hpp"

namespace refocal {

/// A run's timeline in the JSON format that Perfetto and Chrome read, with a row for each stream and each host thread.
class TraceFile {
 public:
  /// Throws InputError if the file may not be written. Only a trace is ever replaced.
  TraceFile(const std::filesystem::path& path, const OutputRules& rules);

  [[nodiscard]] const std::filesystem::path& target() const { return pending_.target(); }

  void add(const Span& span);
  void commit();

 private:
  PendingFile pending_;
  std::ofstream stream_;
  double origin_;
  std::set<std::pair<int, Index>> named_rows_;
};

}  // namespace refocal
