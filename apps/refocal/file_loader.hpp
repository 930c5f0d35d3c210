#pragma once

#include <map>
#include <variant>

#include "apps/refocal/inputs.hpp"
#include "engine/core/digest.hpp"
#include "engine/platform/file.hpp"
#include "io/checkpoint/resume_policy.hpp"
#include "io/output/format.hpp"
#include "pipeline/options/arrays.hpp"

namespace refocal::app {

/// Opens a run's input and what its pipeline names, and keeps track of them.
class FileLoader final : public ArrayLoader {
 public:
  Input open_input(const TypedInput& typed);
  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
  LabelledSource open_further_input(const std::string& address, const std::filesystem::path& folder) override;
  std::string unit_of(const std::string& address, const std::filesystem::path& folder) override;
  std::string read_text(const std::filesystem::path& file) override;

  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  [[nodiscard]] const std::vector<std::shared_ptr<const FrameFiles>>& frames() const { return frames_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// The input and other large arrays are known by their files, and the rest by their content, so that they may move.
  /// It does not matter how the engine is set.
  [[nodiscard]] RunIdentity identify(const Value& document, std::optional<Scalar> precision) const;
  /// The same identity as release 0.1.0 took it. This reads the arrays in options again.
  [[nodiscard]] FormerIdentity identify_as_format_1(const Value& document, std::optional<Scalar> precision) const;

  /// Fills in the pipeline with its defaults, and the small arrays. All else it names from the result's folder.
  void record(const Value& document, const OutputFormat& format, const std::filesystem::path& result,
              Provenance& provenance) const;

  /// Throws RunError if a file that is streamed has changed since it was opened.
  void check_unchanged() const;

 private:
  /// An array that the pipeline names.
  struct Named {
    TypedInput typed;
    /// Its place in `arrays_`, if the result is to hold a copy.
    std::optional<std::size_t> copy;
  };

  /// Opens an array that the pipeline names. Up to `max_digested` bytes it is read at once, and its content goes into
  /// `digest`. A larger one is known by its files.
  Input open_named(const std::string& address, const std::filesystem::path& folder, Index max_digested, Digest& digest);
  Input open_and_note(const TypedInput& typed);
  void note_streamed(const TypedInput& typed, const Input& input);
  [[nodiscard]] const Named* find(const Value& address) const;
  /// The text by which a pipeline is known, without the engine's settings and the places of its files.
  [[nodiscard]] std::string canonical_text(const Value& document, std::optional<Scalar> precision) const;

  std::vector<std::filesystem::path> files_;
  std::vector<std::shared_ptr<const FrameFiles>> frames_;
  std::vector<std::string> warnings_;
  std::map<std::filesystem::path, platform::FileFacts> opened_;
  std::vector<std::shared_ptr<const FrameFiles>> streamed_frames_;
  /// The key is the folder in which an address starts, and the address as it was written.
  std::map<std::pair<std::filesystem::path, std::string>, Named> named_;
  std::vector<std::filesystem::path> texts_;
  std::vector<Provenance::Array> arrays_;
  /// The contents of the texts and arrays in options, and those of the small further inputs.
  Digest options_;
  Digest small_inputs_;
  /// The texts and arrays that went into `options_`, in order.
  std::vector<std::variant<std::string, TypedInput>> digested_;
  /// Describes the arrays that are known by their files.
  std::string streamed_;
};

}  // namespace refocal::app
