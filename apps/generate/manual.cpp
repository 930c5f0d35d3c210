// The generated parts of the stages' pages. Each lies between "<!-- generated: WHAT -->" and "<!-- end -->", and the
// rest of a page is written by hand.

#include "apps/generate/generate.hpp"
#include "apps/generate/spelling.hpp"
#include "engine/core/text.hpp"

namespace refocal::generate {
namespace {

constexpr std::string_view kClosing = "<!-- end -->\n";

std::string opening(std::string_view what) { return text("<!-- generated: {} -->\n", what); }

std::string link_to(const StageType& stage) {
  return stage.method.empty() ? text("[`{0}`]({0}.md)", stage.type)
                              : text("[`{0}` by `{1}`]({1}.md)", stage.type, stage.method);
}

std::string table_row(const std::string& name, const std::string& help) {
  std::string cell;
  for (const char letter : capitalised(help)) cell += letter == '|' ? "\\|" : std::string(1, letter);
  return text("| `{}` | {} |\n", name, cell);
}

std::string list_of_stages() {
  std::vector<std::string> groups;
  std::map<std::string, std::string> rows;
  for (const StageType& stage : stage_types()) {
    if (!contains(groups, stage.group)) groups.push_back(stage.group);
    rows[stage.group] += text("| {} | {} |\n", link_to(stage), stage.summary);
  }
  for (std::string& group : groups)
    group = text("### {}\n\n| Stage | What it does |\n|---|---|\n{}", group, rows[group]);
  return join(groups, "\n");
}

std::string examples_of(const Callable& callable, const StageType& stage) {
  const char* const mark = stage.example.needs_gpu ? "<!-- not run: it needs a GPU -->\n" : "";
  std::string examples = text("In a pipeline file:\n\n```toml\n{}```\n\n", stage.example_table());
  examples += text("In MATLAB:\n\n{}```matlab\n{}```\n\n", mark, matlab_example(callable, stage));
  return examples + text("In Python:\n\n{}```python\nimport numpy as np\nimport refocal\n\n{}```\n", mark,
                         python_example(callable, stage));
}

std::string tables_of(const StageType& stage) {
  std::string tables = stage.options.empty() ? "It has no options.\n" : "| Option | Meaning |\n|---|---|\n";
  for (const Option& option : stage.options) tables += table_row(option.name, meaning_of(option));
  if (!stage.readings.empty()) {
    tables +=
        "\nThe stage can also give these [measurements](../results.md#coordinates-and-measurements).\n\n"
        "| Measurement | What it holds |\n|---|---|\n";
  }
  for (const ReadingType& reading : stage.readings) tables += table_row(reading.name, reading.help);
  return tables;
}

std::string reference_of(const Callable& callable, const StageType& stage) {
  std::vector<std::string> related;
  for (const StageType& other : stage_types()) {
    if (contains(stage.see_also, other.type)) related.push_back(link_to(other));
  }
  return text("## Example\n\n{}\n## Input, result and options\n\n{}\n\n{}{}", examples_of(callable, stage),
              stage.description(), tables_of(stage), related.empty() ? "" : text("\nSee also {}.\n", join(related)));
}

/// Each generated part under its name, in the order of a new page.
using Parts = std::vector<std::pair<std::string, std::string>>;

/// Adds the page to `stale` if its parts are not these. A page that is missing gets only its title and the parts.
void refresh(const std::filesystem::path& docs, const std::string& name, const Parts& parts, Files& stale) {
  const std::string file = text("stages/{}.md", name);
  const std::string old = exists(docs / file) ? read_file(docs / file) : "";
  std::string page = old.empty() ? text("# {}\n", name) : old;
  for (const auto& [what, part] : parts) {
    if (old.empty()) page += text("\n{}{}", opening(what), kClosing);
    const std::size_t start = page.find(opening(what));
    const std::size_t end = page.find(kClosing, start);
    if (end == std::string::npos) throw std::runtime_error(text("{} lacks the marks around its {}", file, what));
    page.replace(start, end - start, text("{}\n{}\n", opening(what), part));
  }
  if (page != old) stale[file] = std::move(page);
}

}  // namespace

Files stale_pages(const std::filesystem::path& docs) {
  Files stale;
  refresh(docs, "index", {{"list of stages", list_of_stages()}}, stale);
  const std::vector<Callable> all = callables();
  // These contracts have the defaults of a pipeline, where a callable's have those of a function.
  for (const StageType& stage : stage_types()) {
    const Callable& callable = *std::ranges::find(all, stage.type, &Callable::name);
    refresh(docs, stage.name(), {{"summary", stage.summary + '\n'}, {"reference", reference_of(callable, stage)}},
            stale);
  }
  return stale;
}

}  // namespace refocal::generate
