#pragma once

#include <deque>

#include "engine/core/share.hpp"
#include "io/checkpoint/run_folder.hpp"
#include "io/output/format.hpp"

namespace refocal {

/// The folder in which the ranks or shards of an output work. docs/contributing/file-layouts.md lists its files.
class SharesFolder {
 public:
  explicit SharesFolder(std::filesystem::path output);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The file that is to join the parts.
  [[nodiscard]] std::filesystem::path result_file() const;
  [[nodiscard]] std::filesystem::path parts() const;
  /// Where the folder of parts goes. It takes the name that the joining file has for it, even if this folder has been
  /// renamed.
  [[nodiscard]] std::filesystem::path published_parts(const ShareFormat& format, const Manifest& manifest) const;
  /// A share's part is there only once it is complete.
  [[nodiscard]] std::filesystem::path part(const ShareFormat& format, Index share) const;
  /// The output of the share's own RunFolder.
  [[nodiscard]] std::filesystem::path own_name(Index share) const;
  [[nodiscard]] std::filesystem::path scratch_file(const Manifest& manifest, Index share, ArrayId array) const;

  [[nodiscard]] bool holds_a_run() const;
  /// Nothing if the folder is not there. Throws InputError if it is of no use.
  [[nodiscard]] std::optional<Manifest> read() const;

  /// Makes the whole folder in one step, unless another process has. `lay_out` makes the result's file at the path
  /// that it is given, and completes the manifest.
  void create(Manifest manifest, const std::function<void(const std::filesystem::path&, Manifest&)>& lay_out,
              bool sync) const;

  /// Throws InputError if a share is running.
  [[nodiscard]] std::deque<RunFolder> lock_shares(const Manifest& manifest) const;

  /// Does what RunFolder::recall_parts does. Hold the output's RunFolder, so that no merge is under way.
  void recall_parts(const ShareFormat& format, const Manifest& manifest) const noexcept;

  /// Removes the folder, and the scratch files wherever they lie.
  void remove(const Manifest& manifest) const;

 private:
  [[nodiscard]] std::filesystem::path passing_name(const Manifest& manifest) const;

  std::filesystem::path output_;
  std::filesystem::path path_;
};

/// The journal with which a share starts. Its token sets its files apart from the others'.
Journal journal_of_share(const Manifest& manifest, Index share);

/// What tells a share's part from any other, of this run or another.
std::string stamp_of(const Manifest& manifest, Index share);

}  // namespace refocal
