#pragma once

#include "engine/platform/file.hpp"
#include "io/checkpoint/journal.hpp"

namespace refocal {

/// Returns OUTPUT.kind, with a digest in place of a name that would be too long.
std::filesystem::path folder_beside(std::filesystem::path output, std::string_view kind);
/// Where a finished result's parts lie.
std::filesystem::path parts_beside(const std::filesystem::path& output, const Journal& journal);
/// The name that RunFolder::scratch_file gives, for a process that does not hold the folder.
std::filesystem::path scratch_file_of(const std::filesystem::path& output, const Journal& journal, ArrayId array);

/// The content is empty if the file cannot be read.
std::string content_of(const std::filesystem::path& file);
/// Writes in place, so that the same size needs no further space.
void overwrite(const std::filesystem::path& path, std::string_view content, bool sync);

/// The folder beside an output that holds its unfinished run. One process has it at a time.
class RunFolder final : public Interface {
 public:
  /// Throws InputError if another run has it, or it cannot be made.
  explicit RunFolder(const std::filesystem::path& output);
  /// Removes it, if it is clear.
  ~RunFolder() override;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path result_file(const Journal& journal) const;
  /// These two are ResultPaths::aside and ResultPaths::published_parts.
  [[nodiscard]] std::filesystem::path values_path(const Journal& journal) const;
  [[nodiscard]] std::filesystem::path published_parts(const Journal& journal) const;
  [[nodiscard]] std::filesystem::path scratch_folder(const Journal& journal) const;
  [[nodiscard]] std::filesystem::path scratch_file(const Journal& journal, ArrayId array) const;

  [[nodiscard]] bool holds_a_run() const;
  /// Nothing if no run has begun here. Throws InputError if the journal is of no use.
  [[nodiscard]] std::optional<Journal> read() const;

  /// Raises the revision, and overwrites the older of two copies. So a kill leaves one, and a full disk is no
  /// hindrance.
  void write(Journal& journal, bool sync) const;

  /// Takes the parts back, if the run ended after they had gone and before the result followed.
  void recall_parts(const Journal& journal) const noexcept;

  /// Removes all of a run's files.
  void clear(const std::optional<Journal>& journal) const noexcept;

 private:
  [[nodiscard]] std::filesystem::path copy(Index revision) const;

  std::filesystem::path output_;
  std::filesystem::path path_;
  std::optional<platform::Lock> lock_;
};

}  // namespace refocal
