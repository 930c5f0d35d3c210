#include "pipeline/migration.hpp"

#include "engine/core/text.hpp"
#include "pipeline/document.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal {
namespace {

struct OldDefault {
  /// The stage's method, or its type if it has none.
  std::string stage;
  std::string option;
  Value value;
  /// An option that the stage must have for this one to matter, if any.
  std::string beside;

  [[nodiscard]] bool is_for(const Value& table) const {
    return stage == stage_type_of(table).name() && (beside.empty() || table.find(beside) != nullptr);
  }

  [[nodiscard]] bool is_written_in(const Value& table) const {
    const Value* const written = table.find(option);
    return is_for(table) && written != nullptr && written->describe() == value.describe();
  }
};

/// A row for each default that has changed, and for each new option whose default changes a result.
const std::vector<OldDefault>& format_1_defaults() {
  static const std::vector<OldDefault> rows{
      {"angular-spectrum", "pad", Value::of("none")},
      {"angular-spectrum", "metric", Value::of("gradient")},
      {"angular-spectrum", "max_steps", Value::of(256.0), "search"},
      {"backproject", "demean", Value::of(false)},
      {"backproject", "tx_f_number", Value::of(0.0)},
      {"bandpass", "boundary", Value::of("circular")},
      {"demodulate", "boundary", Value::of("circular")},
      {"stolt", "demean", Value::of(false)},
      {"stolt", "pad", Value::of(2.0)},
  };
  return rows;
}

}  // namespace

Value migrate_format_1(Value document) {
  for (Value* const table : stage_tables(document)) {
    for (OldDefault row : format_1_defaults()) {
      if (!row.is_for(*table) || table->find(row.option) != nullptr) continue;
      row.value.key = row.option;
      row.value.origin = table->origin;
      table->put(row.value);
    }
  }
  return document;
}

std::vector<std::string> changed_defaults(const Value& document) {
  Value old = migrate_format_1(document);
  Value present = with_defaults(document);
  const std::vector<Value*> old_tables = stage_tables(old);
  std::vector<std::string> assignments;
  for (std::size_t stage = 0; const Value* const table : stage_tables(present)) {
    for (const OldDefault& row : format_1_defaults()) {
      if (!row.is_written_in(*old_tables[stage]) || row.is_written_in(*table)) continue;
      const std::string typed = row.value.kind == Value::Kind::text ? row.value.text : row.value.describe();
      assignments.push_back(text("stage.{}.{}={}", stage, row.option, typed));
    }
    ++stage;
  }
  return assignments;
}

std::vector<Value> spellings_in_format_1(const Value& document) {
  std::vector<Value> spellings{document};
  // A call from MATLAB adds these, which format 1 lacked. They matter only beside other things that it lacked.
  for (Value* const table : stage_tables(spellings.front())) {
    for (const Option& option : stage_type_of(*table).options) {
      if (option.matlab_fallback)
        std::erase_if(table->items, [&](const Value& entry) { return entry.key == option.name; });
    }
  }
  // Each row is left out of all stages or of none, so the table bounds their number.
  for (const OldDefault& row : format_1_defaults()) {
    for (std::size_t i = 0, known = spellings.size(); i < known; ++i) {
      Value shorter = spellings[i];
      std::size_t removed = 0;
      for (Value* const table : stage_tables(shorter)) {
        if (row.is_written_in(*table))
          removed += std::erase_if(table->items, [&](const Value& entry) { return entry.key == row.option; });
      }
      if (removed == 0) break;
      spellings.push_back(std::move(shorter));
    }
  }
  return spellings;
}

}  // namespace refocal
