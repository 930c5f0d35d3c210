#pragma once

// What a run leaves for the process that resumes it. docs/failures.md has the format.

#include <filesystem>
#include <optional>
#include <string_view>

#include "engine/planner/outline.hpp"

namespace refocal {

/// Tells contents apart, and is the same in every release.
class Digest {
 public:
  Digest& add(std::string_view bytes);
  [[nodiscard]] std::string hex() const;

 private:
  unsigned long sum_ = 0;
};

/// Digests of all that a result depends on.
struct RunIdentity {
  std::string pipeline;
  std::string input;

  /// As a result records it.
  [[nodiscard]] std::string joined() const { return pipeline + input; }
};

struct Journal {
  /// Of two copies, the one with the higher counts.
  Index revision = 0;
  /// In the names of the run's files, so that no other run's can be taken for them.
  Index token = 0;
  RunIdentity identity;
  /// A digest of the steps, which a later release may choose differently.
  std::string steps;
  /// Empty for the journal's own folder.
  std::filesystem::path scratch;
  Outline outline;
  /// Of the result's file, and of each output in it.
  Index file_bytes = 0;
  Shape offsets;

  Checkpoint checkpoint;
  /// What that spares a new process.
  Index chunks_saved = 0;
  double seconds = 0;
  /// Unless empty, nothing was synced, and the checkpoint holds only until this boot ends.
  std::string boot;
};

/// What the ranks or shards of a run have in common. It is written once, and each has a journal of its own.
struct Manifest {
  /// Of the file that joins the parts, and with no checkpoint.
  Journal journal;
  Index shares = 1;
  Shape reading_bytes;
  /// Whether the parts of the result that is replaced must stay, since the run reads them or they are not ours.
  bool spares_parts = false;
};

std::string digest_of(const Graph& graph);

std::string encode(const Journal& journal);
std::string encode(const Manifest& manifest);

/// Nothing for a copy that was cut short or damaged. Throws InputError for one of a later format.
std::optional<Journal> decode_journal(std::string_view content);
std::optional<Manifest> decode_manifest(std::string_view content);

}  // namespace refocal
