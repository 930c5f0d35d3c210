#pragma once

// What a file format does for results. Resuming, ranks and shards know a format only by these interfaces.

#include "io/output/files.hpp"
#include "io/output/growing_files.hpp"

namespace refocal {

/// For each output, the boxes of it that one share writes.
using ShareBoxes = std::vector<std::vector<Region>>;

/// What a finished result records of how it was made.
struct ResultRecord {
  /// These are as in Provenance.
  std::string pipeline;
  std::string input;
  std::string run;
  /// The version of the result's layout, which also says what the pipeline's defaults were.
  int format = 0;
};

/// How a format joins the parts that ranks or shards write, one each.
class ShareFormat : public Interface {
 public:
  /// Why such a result cannot be written in shares. It is empty if it can.
  [[nodiscard]] virtual std::string obstacle(const ResultOrder& order) const = 0;

  /// A result that is a folder takes the shares' values itself. A part then only vouches for them, and is not
  /// published.
  [[nodiscard]] virtual TargetKind target_kind() const { return TargetKind::file; }

  /// The name of a share's part in the folder of parts.
  [[nodiscard]] virtual std::string part_name(Index share) const = 0;

  /// A share's part at `path`, which carries `stamp`. `joining` has been laid out. The content must outlive it.
  [[nodiscard]] virtual std::unique_ptr<OutputFiles> part(const std::filesystem::path& path,
                                                          const std::filesystem::path& joining,
                                                          const ResultContent& content, ShareBoxes boxes,
                                                          std::string stamp) const = 0;

  /// The stamp that a part carries. It is empty if the part is missing or damaged.
  [[nodiscard]] virtual std::string stamp_in(const std::filesystem::path& part) const = 0;

  /// Makes the file that joins all shares' parts, which will lie beside it in a folder named `parts`. `tiles` is as in
  /// OutputFormat::files.
  [[nodiscard]] virtual LaidOut lay_out_joining(const std::filesystem::path& file, const ResultOrder& order,
                                                const std::vector<Shape>& tiles, const std::vector<ShareBoxes>& shares,
                                                const std::string& parts) const = 0;

  /// The name of the folder of parts that a result refers to. It is empty if there is none.
  [[nodiscard]] virtual std::string parts_of(const std::filesystem::path& result) const = 0;

  /// Puts the readings together from the finished parts, writes them to the joining file, and returns their values.
  [[nodiscard]] virtual std::vector<std::vector<double>> join_readings(const std::filesystem::path& joining,
                                                                       const FileLayout& layout,
                                                                       const std::vector<std::filesystem::path>& parts,
                                                                       const Shape& reading_bytes) const = 0;

  /// As OutputFormat::guard, for the result in a joining file. `typed` is the output that the merge was given.
  [[nodiscard]] virtual OutputTarget::Guard merge_guard(const Address& typed,
                                                        const std::filesystem::path& joining) const = 0;
};

/// A format in which results are stored. One that holds a single array puts each further output in a file beside it.
class OutputFormat : public Interface {
 public:
  /// Where each output will be found, the main one first. Throws InputError if the format cannot hold such a result.
  [[nodiscard]] virtual std::vector<Address> place(const ResultOrder& order) const = 0;

  [[nodiscard]] virtual TargetKind target_kind() const { return TargetKind::file; }

  /// Refuses an existing file that holds more than an earlier result at the address that the user typed.
  [[nodiscard]] virtual OutputTarget::Guard guard(const ResultOrder& order) const = 0;

  /// The files beside the main one that further outputs take. If the run `resumes`, it may replace those that it has
  /// published before.
  [[nodiscard]] virtual std::vector<OutputTarget> further_targets(const ResultOrder& /*order*/,
                                                                  const OutputRules& /*rules*/,
                                                                  bool /*resumes*/) const {
    return {};
  }

  /// Whether `files` needs the tiles, so that the files cannot be made before the plan is.
  [[nodiscard]] virtual bool needs_tiles(const ResultForm& form) const = 0;

  /// `tiles` has the shape in which each output will be written. The order must outlive the files.
  [[nodiscard]] virtual std::unique_ptr<ResultFiles> files(const ResultOrder& order, const ResultPaths& paths,
                                                           const std::vector<Shape>& tiles) const = 0;

  /// The address that a recorded pipeline has for one of Provenance::arrays. It names no file.
  [[nodiscard]] virtual Address recorded_array(std::size_t number) const = 0;

  /// Nothing if the file is of another format. Throws InputError if it is of this one and cannot be opened.
  [[nodiscard]] virtual std::optional<ResultRecord> read_record(const std::filesystem::path& file) const = 0;

  /// Whether a finished result still has all the files that its values lie in.
  [[nodiscard]] virtual bool is_whole(const Address& result) const = 0;

  /// Null if ranks and shards cannot write this format.
  [[nodiscard]] virtual const ShareFormat* shares() const { return nullptr; }

  /// Null if a stream cannot write this format.
  [[nodiscard]] virtual const GrowingFormat* growth() const { return nullptr; }
};

}  // namespace refocal
