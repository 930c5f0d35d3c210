#pragma once

#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// The numbers of an array that a pipeline file would spell out, and otherwise nothing.
std::optional<HostArray> written_out(const CallerArray& array);

/// Whether the key is "inputs." and a name.
bool is_key_of_input(std::string_view key);

/// Turns a caller's options into a pipeline file's, by the kind that each has in its option table.
class ArgumentReader {
 public:
  explicit ArgumentReader(refocal_order order) : origin_{.column_major = order == REFOCAL_COLUMN_MAJOR} {}

  /// Throws InputError.
  Document read(const PipelineBuilder& builder) &&;

 private:
  /// Returns the list of [[stage]] tables. Engine keys and further inputs go into the members.
  Value read_stages(const PipelineBuilder& builder, const std::string& key);
  /// The same for one pipeline file, whose tables go to the end of `stages`.
  void add_file(const Value& file, Value& stages);
  Value read_body(const PipelineBuilder& body, const std::string& key);
  /// Returns the [[stage]] table.
  Value read_stage(const std::string& type, const std::vector<Argument>& given);

  /// Puts the argument under `key`, which may have dots, into a table with these options.
  void put(Value& table, const OptionTable& options, std::string_view key, const Argument& argument);
  /// Adds an item to a list that is given in pieces, as one that holds an address is. `indices` is as in "2" or "1.0".
  void put_item(Value& list, Option option, std::string_view indices, const Argument& argument);
  void put_setting(const Argument& argument);
  void put_further_input(const Argument& argument);

  Value read_value(const Option& option, const Argument& argument);
  [[nodiscard]] Value read_text(const Option& option, Value value) const;
  [[nodiscard]] Value read_list(const Option& option, Value value, const HostArray& numbers) const;
  [[nodiscard]] Value read_margins(const Value& value, const HostArray& numbers) const;
  [[nodiscard]] Value read_index_ranges(const Value& value, const HostArray& numbers) const;
  Value read_array(Value value, const Argument& argument);

  Origin origin_;
  Value engine_{.key = "engine"};
  Value inputs_{.key = "inputs"};
  /// The arrays that are not written out, by the names that stand for them.
  std::map<std::string, CallerArray> arrays_;
  /// The stage's arrays must have as many axes as its `axes` names. MATLAB's drop their last axes of length 1.
  std::size_t min_rank_ = 0;
};

}  // namespace refocal::api
