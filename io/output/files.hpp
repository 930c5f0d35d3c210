#pragma once

// The files that a run writes its outputs to. A format lays them out before the run, and from then on only values are
// written, so that no kill can tear their structure.

#include "engine/platform/file.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/output/content.hpp"
#include "io/output/output_target.hpp"

namespace refocal {

using OpenFiles = std::vector<std::shared_ptr<platform::File>>;

/// What a format needs to open its files again. The journal keeps it for the process that resumes the run.
struct FileLayout {
  Index file_bytes = 0;
  /// Where the arrays start, in an order that the format chooses.
  Shape offsets;
};

/// What came of laying files out.
struct LaidOut {
  FileLayout layout;
  /// The input's attributes that could not be copied.
  std::vector<std::string> attributes_left_out;
};

/// The names that an unfinished result may use.
struct ResultPaths {
  /// What is to take the output's name.
  std::filesystem::path file;
  /// A free name beside it. Any name that starts with this one is free too, and is removed with the run.
  std::filesystem::path aside;
  /// Where `aside` goes, if it is a folder of parts that the finished result refers to.
  std::filesystem::path published_parts;
};

/// The files that one process writes: a whole result, or one share's part of it.
class OutputFiles : public Interface {
 public:
  /// Makes the files, with all but the values.
  virtual LaidOut create() = 0;

  /// Opens the files that this process or an earlier one made. Throws if one is missing or cut short.
  virtual void open(const FileLayout& layout) = 0;

  /// Starts to set aside the open files' space in the background, where that speeds up the writes.
  virtual void reserve_space() {}

  /// There is a sink for each output, and then one for each reading.
  [[nodiscard]] virtual std::vector<Sink*> sinks() = 0;

  [[nodiscard]] virtual OpenFiles open_files() const = 0;

  /// A checkpoint holds once this has returned. The run goes on writing meanwhile.
  virtual void sync() const {
    for (const auto& file : open_files()) file->sync();
  }

  /// How much more of the disk the files will take, as far as that is known.
  [[nodiscard]] virtual Index bytes_to_come() const = 0;
};

/// The files that are to become a whole result.
class ResultFiles : public OutputFiles {
 public:
  /// Closes the files, gives the result its name and returns the readings. `poll` may throw to stop that, and a later
  /// process can then try again.
  virtual std::vector<Reading> publish(const OutputTarget& target, const std::function<void()>& poll) = 0;
};

}  // namespace refocal
