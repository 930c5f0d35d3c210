#pragma once

#include <map>

#include "apps/refocal/inputs.hpp"
#include "engine/platform/file.hpp"
#include "io/result/content.hpp"
#include "io/resume/run_result.hpp"
#include "pipeline/options/arrays.hpp"

namespace refocal::app {

/// Opens a run's input and what its pipeline names, and keeps track of them.
class FileLoader final : public ArrayLoader {
 public:
  Input open_input(const TypedInput& typed);
  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
  LabelledSource open_further_input(const std::string& address, const std::filesystem::path& folder) override;
  std::string read_text(const std::filesystem::path& file) override;

  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// The input and other large arrays are known by their files, and the rest by their content, so that they may move.
  /// It does not matter how the engine is set.
  [[nodiscard]] RunIdentity identify(const Value& document, std::optional<Scalar> precision) const;
  [[nodiscard]] FormerIdentity identify_as_format_1(const Value& document, std::optional<Scalar> precision) const;

  /// Fills in the pipeline with its defaults, and the small arrays. All else it names from the result's folder.
  void record(const Value& document, std::optional<Scalar> precision, const std::filesystem::path& result,
              Provenance& provenance) const;

  /// Throws RunError if a file that is streamed has changed since it was opened.
  void check_unchanged() const;

 private:
  /// An array up to `max_digested` bytes is read at once, and is known by its content. A larger one is known by its
  /// files.
  LabelledSource open_named(const std::string& address, const std::filesystem::path& folder, Index max_digested);
  Input open_and_note(const TypedInput& typed);
  void digest_files(const TypedInput& typed, const Input& input);
  [[nodiscard]] std::string digest(Value document, std::optional<Scalar> precision) const;
  void forget_addresses(Value& value) const;
  void make_portable(Value& value, const std::filesystem::path& folder) const;

  std::vector<std::filesystem::path> files_;
  std::vector<std::string> warnings_;
  std::map<std::filesystem::path, platform::FileFacts> opened_;
  /// What was written so, in that folder. An array that the result is to hold has no file.
  std::map<std::pair<std::filesystem::path, std::string>, TypedInput> recorded_as_;
  std::vector<std::filesystem::path> texts_;
  std::vector<Provenance::Array> arrays_;
  Digest content_;
  Digest streamed_;
};

}  // namespace refocal::app
