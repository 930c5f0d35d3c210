#include "io/checkpoint/journal.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/digest.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/checkpoint/format_1.hpp"

namespace refocal {

// These names are the format's. A new member needs a default, and a renamed one a migration.
void to_json(nlohmann::json& json, const Checkpoint& checkpoint) {
  json = {{"pass", checkpoint.pass}, {"chunk", checkpoint.chunk}, {"findings", checkpoint.diagnostics.counters}};
}

void from_json(const nlohmann::json& json, Checkpoint& checkpoint) {
  checkpoint = {json.at("pass").get<std::size_t>(), json.at("chunk").get<Index>()};
  // Format 1 has a truth value for one of the counters.
  for (const auto& [name, count] : json.at("findings").items())
    checkpoint.diagnostics.add(name, count.is_boolean() ? Index{count.get<bool>()} : count.get<Index>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Part, end, tile, streams)

void to_json(nlohmann::json& json, const Outline& outline) {
  json = {{"is_unfolded", outline.is_unfolded},
          {"unpacks", outline.unpacked},
          {"repacks", outline.repacked},
          {"passes", outline.passes},
          {"on_disk", outline.on_disk}};
}

void from_json(const nlohmann::json& json, Outline& outline) {
  // Format 1 has a truth value, for the first input or output.
  const auto positions = [&](const char* key) {
    const nlohmann::json given = json.value(key, nlohmann::json::array());
    return given.is_boolean() ? std::vector<std::size_t>(given.get<bool>() ? 1 : 0)
                              : given.get<std::vector<std::size_t>>();
  };
  outline = {
      {json.at("is_unfolded"), positions("unpacks"), positions("repacks")}, json.at("passes"), json.at("on_disk")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunIdentity, pipeline, input)

/// Calls visit(key, member) for each member that a journal stores.
template <class AnyJournal, class Visit>
void for_each_member(AnyJournal& journal, const Visit& visit) {
  visit("revision", journal.revision);
  visit("token", journal.token);
  visit("identity", journal.identity);
  visit("steps", journal.steps);
  visit("outline", journal.outline);
  visit("file_bytes", journal.layout.file_bytes);
  visit("offsets", journal.layout.offsets);
  visit("bookmark", journal.checkpoint);
  visit("chunks_saved", journal.chunks_saved);
  visit("seconds", journal.seconds);
  visit("boot", journal.boot);
}

void to_json(nlohmann::json& json, const Journal& journal) {
  for_each_member(journal, [&](const char* key, const auto& member) { json[key] = member; });
}

void from_json(const nlohmann::json& json, Journal& journal) {
  for_each_member(journal, [&](const char* key, auto& member) { json.at(key).get_to(member); });
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, journal, shares, reading_bytes, spares_parts)

namespace {

constexpr int kJournalFormat = 2;

std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  return line;
}

std::string frame(nlohmann::json json, const std::filesystem::path& scratch) {
  json["format"] = kJournalFormat;
  // A folder's name need not be UTF-8, so it stays outside the JSON.
  const std::string body = text("{}\n{}", json.dump(), scratch.string());
  return text("{}\n{}", Digest().add(body).hex(), body);
}

template <class Record, class Scratch>
std::optional<Record> unframe(std::string_view content, const Scratch& scratch_of) try {
  content = content.substr(0, content.find('\0'));
  const std::string_view checksum = take_line(content);
  if (!is_digest_of(checksum, content)) return std::nullopt;
  const nlohmann::json json = nlohmann::json::parse(take_line(content));
  if (json.at("format") > kJournalFormat) throw InputError("a later release of Refocal began it");
  Record record = json;
  scratch_of(record) = content;
  return record;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

std::string describe_steps(const Graph& graph) {
  std::string steps;
  for (const Node& node : graph.nodes) {
    for (const auto* arrays : {&node.inputs, &node.outputs}) {
      for (const ArrayId array : *arrays) steps += text("{} {}\n", array, graph.arrays[array].describe());
    }
    steps += node.step->signature().name;
  }
  return steps;
}

}  // namespace

void record_plan(const Plan& plan, Journal& journal) {
  journal.steps = Digest().add(describe_steps(plan.graph)).hex();
  journal.outline = outline_of(plan);
}

bool has_same_steps(const Journal& journal, const Graph& graph) {
  return is_digest_of(journal.steps, describe_steps(graph_of(graph, journal.outline)));
}

std::string encode(const Journal& journal) { return frame(journal, journal.scratch); }

std::string encode(const Manifest& manifest) { return frame(manifest, manifest.journal.scratch); }

std::optional<Journal> decode_journal(std::string_view content) {
  return unframe<Journal>(content, [](Journal& journal) -> auto& { return journal.scratch; });
}

std::optional<Manifest> decode_manifest(std::string_view content) {
  return unframe<Manifest>(content, [](Manifest& manifest) -> auto& { return manifest.journal.scratch; });
}

}  // namespace refocal
