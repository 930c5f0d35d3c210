#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/index.hpp"
#include "io/common/frame_files.hpp"

namespace refocal {

/// Files, and the folders that hold them, which it knows under any name. A look-up costs the same however many they
/// are.
class FileSet {
 public:
  /// Those that do not exist are left out.
  explicit FileSet(const std::vector<std::filesystem::path>& files);

  /// Whether it is one of the files, or the folder of one.
  [[nodiscard]] bool has(const std::filesystem::path& path) const;

 private:
  std::set<std::pair<Index, std::uint64_t>> identities_;
};

struct OutputRules {
  /// Whether an existing file may be replaced.
  bool force = false;
  bool sync = true;
  /// What the run reads, which is never replaced.
  std::vector<std::filesystem::path> inputs;
  /// What the other runs of its batch read, which is never replaced either. It may be null.
  std::shared_ptr<const FileSet> batch_inputs;
  /// Those of the inputs that are folders or patterns.
  std::vector<std::shared_ptr<const FrameFiles>> frames;

  /// Whether it is an input, or the folder of one.
  [[nodiscard]] bool spares(const std::filesystem::path& path) const;
};

/// A finished file could not take its name. It must not be removed, as the message says where it is.
class LeftUnnamed : public RunError {
 public:
  using RunError::RunError;
};

enum class TargetKind : std::uint8_t { file, folder };

/// The name that a file or a folder takes only when it is complete.
class OutputTarget {
 public:
  /// Throws InputError if an existing file holds what must not be lost. It is not asked about an empty one.
  using Guard = std::function<void(const std::filesystem::path&)>;

  OutputTarget(const std::filesystem::path& target, OutputRules rules, Guard guard, TargetKind kind = TargetKind::file);

  /// With symbolic links followed, so that it is the file that is replaced and not a link to it.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const OutputRules& rules() const { return rules_; }

  /// Whether a file has the name, or a folder if the target is one.
  [[nodiscard]] bool exists_in_kind() const;

  /// Throws InputError if it may not be written.
  void check() const;

  /// Whether there is a file to replace that not everyone may read.
  [[nodiscard]] bool is_private() const;

  /// If so, this closes a folder of unfinished work, and all that is in it, to other users.
  void keep_private(const std::filesystem::path& folder) const;

  /// Moves a file there from the same file system. It gets the owner and the mode of the one that it replaces.
  void publish(const std::filesystem::path& finished) const;

 private:
  [[nodiscard]] bool holds_an_input() const;
  void replace_folder(const std::filesystem::path& finished) const;

  std::string shown_;
  std::filesystem::path path_;
  OutputRules rules_;
  Guard guard_;
  TargetKind kind_;
};

}  // namespace refocal
