#pragma once

// What a run leaves for the process that resumes it. docs/contributing/file-layouts.md has the format.

#include <filesystem>
#include <optional>
#include <string_view>

#include "engine/planner/outline.hpp"
#include "io/output/files.hpp"

namespace refocal {

/// Digests of all that a result depends on.
struct RunIdentity {
  std::string pipeline;
  std::string input;

  /// A result records the two as one word.
  [[nodiscard]] std::string joined() const { return pipeline + input; }
};

struct Journal {
  /// Of two copies, the one with the higher revision counts.
  Index revision = 0;
  /// It is in the names of the run's files, so that no other run's can be taken for them.
  Index token = 0;
  RunIdentity identity;
  /// A digest of the steps, which a later release may choose differently.
  std::string steps;
  /// The folder of the scratch files. It is empty if that is the journal's own.
  std::filesystem::path scratch;
  Outline outline;
  FileLayout layout;

  Checkpoint checkpoint;
  /// The work that the checkpoint spares a new process.
  Index chunks_saved = 0;
  double seconds = 0;
  /// Unless empty, nothing was synced, and the checkpoint holds only until this boot ends.
  std::string boot;
};

/// What the ranks or shards of a run have in common. It is written once, and each has a journal of its own.
struct Manifest {
  /// Its layout is that of the file that joins the parts. It has no checkpoint.
  Journal journal;
  Index shares = 1;
  Shape reading_bytes;
  /// Whether the parts of the result that is replaced must stay, since the run reads them or they are not ours.
  bool spares_parts = false;
};

/// Fills in the journal's steps and outline.
void record_plan(const Plan& plan, Journal& journal);

/// Whether the journal's outline makes the same steps of this graph as it did when it was recorded.
bool has_same_steps(const Journal& journal, const Graph& graph);

std::string encode(const Journal& journal);
std::string encode(const Manifest& manifest);

/// Nothing for a copy that was cut short or damaged. Throws InputError for one of a later format.
std::optional<Journal> decode_journal(std::string_view content);
std::optional<Manifest> decode_manifest(std::string_view content);

}  // namespace refocal
