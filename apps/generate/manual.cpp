// The manual's generated parts. Each lies between "<!-- generated: WHAT -->" and "<!-- end -->", where WHAT is a
// stage's name for its tables, "list of stages", or "other stages" for whole sections on those that no page mentions
// so.

#include "apps/generate/generate.hpp"
#include "apps/generate/spelling.hpp"
#include "engine/core/text.hpp"

namespace refocal::generate {
namespace {

constexpr std::string_view kOpening = "<!-- generated: ";
constexpr std::string_view kOpeningEnd = " -->\n";
constexpr std::string_view kClosing = "<!-- end -->";
constexpr const char* kStagesPage = "stages.md";

/// The page that has a stage's tables, or nothing if it has no section of its own.
std::optional<std::filesystem::path> page_of(const StageType& stage, const Files& pages) {
  for (const auto& [name, page] : pages) {
    if (page.find(text("{}{}{}", kOpening, stage.name(), kOpeningEnd)) != std::string::npos) return name;
  }
  return std::nullopt;
}

std::string table_row(const std::string& name, const std::string& help) {
  std::string cell;
  for (const char letter : capitalised(help)) cell += letter == '|' ? "\\|" : std::string(1, letter);
  return text("| `{}` | {} |\n", name, cell);
}

std::string tables_of(const StageType& stage) {
  std::string tables = stage.options.empty() ? "It has no options.\n" : "| Option | Meaning |\n|---|---|\n";
  for (const Option& option : stage.options) tables += table_row(option.name, meaning_of(option));
  if (!stage.readings.empty()) tables += "\n| Reading | Holds |\n|---|---|\n";
  for (const ReadingType& reading : stage.readings) tables += table_row(reading.name, reading.help);
  return tables;
}

std::string list_of_stages(const Files& pages) {
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> links;
  for (const StageType& stage : stage_types()) {
    if (!contains(groups, stage.group)) groups.push_back(stage.group);
    const std::string page = page_of(stage, pages).value_or(kStagesPage).string();
    links[stage.group].push_back(text("{}[`{}`]({})", stage.method.empty() ? "" : text("`{}` by ", stage.type),
                                      stage.name(), page == kStagesPage ? '#' + stage.name() : page));
  }
  std::string table = "| For | Stages |\n|---|---|\n";
  for (const std::string& group : groups) table += text("| {} | {} |\n", group, join(links[group]));
  return table;
}

std::string other_stages(const Files& pages) {
  std::vector<std::string> sections;
  for (const StageType& stage : stage_types()) {
    if (page_of(stage, pages)) continue;
    sections.push_back(text("## {}\n\n```toml\n{}```\n\n{} {}\n\n{}", stage.name(), stage.example_table(),
                            stage.summary, stage.description(), tables_of(stage)));
  }
  return join(sections, "\n");
}

std::string generated_part(const std::string& what, const Files& pages) {
  if (what == "list of stages") return list_of_stages(pages);
  if (what == "other stages") return other_stages(pages);
  const auto stage = std::ranges::find(stage_types(), what, &StageType::name);
  if (stage == stage_types().end())
    throw std::runtime_error(text(R"(the manual asks for "{}", which is no stage)", what));
  return tables_of(*stage);
}

std::string refreshed(std::string page, const Files& pages) {
  for (std::size_t at = 0; (at = page.find(kOpening, at)) != std::string::npos;) {
    const bool starts_line = at == 0 || page[at - 1] == '\n';
    at += kOpening.size();
    if (!starts_line) continue;
    const std::string what = page.substr(at, page.find(kOpeningEnd, at) - at);
    at += what.size() + kOpeningEnd.size();
    const std::size_t end = page.find(kClosing, at);
    if (end == std::string::npos || page.find(kOpening, at) < end)
      throw std::runtime_error(text(R"(the manual lacks {} after "{}")", kClosing, what));
    const std::string part = generated_part(what, pages);
    page.replace(at, end - at, part.empty() ? "" : text("\n{}\n", part));
  }
  return page;
}

}  // namespace

Files stale_pages(const std::filesystem::path& docs) {
  Files pages;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(docs)) {
    if (file.extension() == ".md") pages[file.filename()] = read_file(file);
  }
  Files stale;
  for (const auto& [name, page] : pages) {
    if (std::string fresh = refreshed(page, pages); fresh != page) stale[name] = std::move(fresh);
  }
  return stale;
}

}  // namespace refocal::generate
