#pragma once

#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// Turns a caller's options into a pipeline file's, by the kind that each has in its option table.
class ArgumentReader {
 public:
  /// Engine keys go into `engine`, and arrays that are not written out into `arrays`.
  ArgumentReader(refocal_order order, Value& engine, std::map<std::string, CallerArray>& arrays)
      : origin_{.column_major = order == REFOCAL_COLUMN_MAJOR}, engine_(engine), arrays_(arrays) {}

  /// Returns the [[stage]] table.
  Value read_stage(const std::string& type, const std::vector<Argument>& arguments);

  void read_settings(const std::vector<Argument>& arguments);

 private:
  /// Puts the argument under `key`, which may have dots, into a table with these options.
  void put(Value& table, const OptionTable& options, std::string_view key, const Argument& argument);
  void put_setting(const Argument& argument);

  Value read_value(const Option& option, const Argument& argument);
  [[nodiscard]] Value read_text(const Option& option, Value value) const;
  [[nodiscard]] Value read_list(const Option& option, Value value, const HostArray& numbers) const;
  [[nodiscard]] Value read_index_ranges(const Value& value, const HostArray& numbers) const;
  Value read_array(Value value, const Argument& argument);

  Origin origin_;
  Value& engine_;
  std::map<std::string, CallerArray>& arrays_;
  /// How many axes the stage's `axes` names, and so its arrays must have. MATLAB's drop their last ones of length 1.
  std::size_t least_rank_ = 0;
};

}  // namespace refocal::api
