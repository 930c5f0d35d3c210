#pragma once

#include "io/output/format.hpp"

namespace refocal {

/// The file for a further output, as in scan.phase.npy for the output "phase" of scan.npy.
std::filesystem::path further_file(const std::filesystem::path& main, const std::string& output);

/// A format whose file holds one uncompressed array. Each further output gets a file beside the main one, and each file
/// ends in its record. A format only says what it can hold, and writes what lies round the values.
class DenseFormat : public OutputFormat {
 public:
  /// What messages call such a file, as in "a .npy file".
  [[nodiscard]] virtual const char* noun() const = 0;

  /// Whether a file with these first bytes, of which there are up to 16, is of this format.
  [[nodiscard]] virtual bool has_signature(std::string_view head) const = 0;

  /// Why the format cannot hold this output, and what would help. It is empty if it can.
  [[nodiscard]] virtual std::string obstacle(const OutputArray& output) const = 0;

  /// Makes the file at its full size, with all but the values and the record, and returns where the values start.
  /// `shown` is what messages call the file.
  [[nodiscard]] virtual Index lay_out(const std::filesystem::path& file, const std::string& shown,
                                      const OutputArray& output) const = 0;

  /// Unless it is overridden, the values lie in the array's own order and are written on all threads.
  [[nodiscard]] virtual std::unique_ptr<Sink> make_sink(const OutputArray& output, std::shared_ptr<platform::File> file,
                                                        Index offset) const;

  [[nodiscard]] std::vector<Address> place(const ResultOrder& order) const final;
  [[nodiscard]] OutputTarget::Guard guard(const ResultOrder& order) const final;
  [[nodiscard]] std::vector<OutputTarget> further_targets(const ResultOrder& order, const OutputRules& rules,
                                                          bool resumes) const final;
  [[nodiscard]] bool needs_tiles(const ResultForm& /*form*/) const final { return false; }
  [[nodiscard]] std::unique_ptr<ResultFiles> files(const ResultOrder& order, const ResultPaths& paths,
                                                   const std::vector<Shape>& tiles) const final;
  [[nodiscard]] Address recorded_array(std::size_t number) const final;
  [[nodiscard]] std::optional<ResultRecord> read_record(const std::filesystem::path& file) const final;
  [[nodiscard]] bool is_whole(const Address& result) const final;

 private:
  [[nodiscard]] bool is_of_this_format(const std::filesystem::path& file) const;
};

}  // namespace refocal
