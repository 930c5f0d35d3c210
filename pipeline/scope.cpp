#include "pipeline/scope.hpp"

#include "engine/core/text.hpp"
#include "pipeline/options/references.hpp"
#include "pipeline/options/scalars.hpp"

namespace refocal {

const Scope::Entry* Scope::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return name.empty() || found == entries_.end() ? nullptr : &*found;
}

void Scope::check_free(const Value& name) const {
  if (!is_identifier(as_text(name))) name.refuse("a letter and then letters, digits or underscores");
  if (name.is(kMainInput)) name.fail(R"("input" is the name of the main input; choose another)");
  if (name.is("x")) name.fail(R"("x" is what an expression calls its stage's input; choose another name)");
  if (find(name.text) != nullptr)
    name.fail(text(R"(the name "{}" is taken by an input or an earlier stage)", name.text));
}

void Scope::use(const Entry& entry) {
  if (!contains(uses_, entry.label)) uses_.push_back(entry.label);
}

const Scope::Entry* Scope::use(std::string_view name) {
  const Entry* const entry = find(name);
  if (entry != nullptr) use(*entry);
  return entry;
}

const Scope::Entry& Scope::use(const Value& name) {
  if (const Entry* const entry = use(as_text(name))) return *entry;
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (!entry.name.empty()) names.push_back(entry.name);
  }
  name.fail(text(R"(no input or earlier stage is named "{}"; {} may be {})", name.text, name.key, list_choices(names)));
}

const ReadingArray* Scope::use_reading(const Value& reference) {
  const auto [stage, reading] = split_reading(reference);
  const Entry* const entry = find(stage);
  if (entry == nullptr) return nullptr;
  std::vector<std::string> names;
  for (const ReadingArray& found : entry->readings) {
    if (found.name == reading) {
      if (!contains(uses_, reference.text)) uses_.push_back(reference.text);
      return &found;
    }
    names.push_back(found.name);
  }
  reference.fail(text(R"({} has no measurement "{}", and there is no file {}; {})", stage, reading, reference.text,
                      names.empty() ? R"(a stage has one only where it finds a value, as with "auto")"
                                    : "it has " + list_choices(names)));
}

}  // namespace refocal
