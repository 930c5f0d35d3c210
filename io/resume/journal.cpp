#include "io/resume/journal.hpp"

#include <nlohmann/json.hpp>
#include <zlib.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

// These names are the format's. A new member needs a default, and a renamed one a migration.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, spread_non_finite, not_real, focus_at_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bookmark, pass, chunk, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Part, end, tile, streams)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Outline, is_unfolded, unpacks, repacks, passes, on_disk)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunIdentity, pipeline, input)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Journal, revision, token, identity, steps, outline, file_bytes, offsets, bookmark,
                                   chunks_saved, seconds, boot)

namespace {

constexpr int kJournalFormat = 1;

std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  return line;
}

}  // namespace

Digest& Digest::add(std::string_view bytes) {
  sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.empty() ? "" : bytes.data()), bytes.size());
  return *this;
}

std::string Digest::hex() const { return text("{:08x}", sum_); }

std::string digest_of(const Graph& graph) {
  Digest digest;
  for (const Node& node : graph.nodes) {
    for (const auto* arrays : {&node.inputs, &node.outputs}) {
      for (const ArrayId array : *arrays) digest.add(text("{} {}\n", array, graph.arrays[array].describe()));
    }
    digest.add(node.step->signature().name);
  }
  return digest.hex();
}

std::string encode(const Journal& journal) {
  nlohmann::json json = journal;
  json["format"] = kJournalFormat;
  // A folder's name need not be UTF-8, so it stays outside the JSON.
  const std::string body = text("{}\n{}", json.dump(), journal.scratch.string());
  return text("{}\n{}", Digest().add(body).hex(), body);
}

std::optional<Journal> decode_journal(std::string_view content) try {
  content = content.substr(0, content.find('\0'));
  const std::string_view checksum = take_line(content);
  if (checksum != Digest().add(content).hex()) return std::nullopt;
  const nlohmann::json json = nlohmann::json::parse(take_line(content));
  if (json.at("format") > kJournalFormat) throw InputError("a later release of Refocal began it");
  Journal journal = json;
  journal.scratch = content;
  return journal;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace refocal
