#pragma once

#include <deque>
#include <utility>

#include "pipeline/lowering.hpp"
#include "pipeline/options/value.hpp"

namespace refocal {

/// The name of the main input.
inline constexpr std::string_view kMainInput = "input";

/// The inputs and the earlier stages that a stage can name. It notes which ones each stage does.
class Scope {
 public:
  struct Entry {
    /// Empty for a stage that has none.
    std::string name;
    std::string label;
    Variable variable;
    std::vector<ReadingArray> readings;
    /// Whether its values are the main input's, only moved.
    bool keeps_values = false;
  };

  /// Throws InputError unless an input or a stage may take this name.
  void check_free(const Value& name) const;
  const Entry& add(Entry entry) { return entries_.emplace_back(std::move(entry)); }

  /// These are null if there is no such name.
  [[nodiscard]] const Entry* find(std::string_view name) const;
  const Entry* use(std::string_view name);
  /// Throws InputError if there is none.
  const Entry& use(const Value& name);
  void use(const Entry& entry);

  /// For text such as "reference.carrier". Null unless it starts with the name of a stage; throws InputError if that
  /// stage has no such reading.
  const ReadingArray* use_reading(const Value& reference);

  /// The labels of what has been used since the last call.
  std::vector<std::string> take_uses() { return std::exchange(uses_, {}); }

  /// The names in a body end with it.
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  void shrink_to(std::size_t size) { entries_.resize(size); }

 private:
  std::deque<Entry> entries_;
  std::vector<std::string> uses_;
};

}  // namespace refocal
