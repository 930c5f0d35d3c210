#pragma once

// Help is written as for a pipeline file. These functions put it into each front's spelling and order of axes.

#include "pipeline/stage.hpp"

namespace refocal::generate {

/// The help of an option, with its words and its default.
std::string meaning_of(const Option& option, bool for_matlab = false);

/// The keyword of an option: `from_` for "from".
std::string python_name(const std::string& name);
/// The name of an option: "SampleRate" for "sample_rate".
std::string matlab_name(const std::string& name);

/// The help of a stage, or of one of its options, as Python has it. Backticks stay.
std::string in_python(const std::string& help, const StageType& stage);
/// The help of a stage, or of `option`, as MATLAB has it. Backticks stay.
std::string in_matlab(const std::string& help, const StageType& stage, const Option& option = {});

/// Code for the value of an option.
std::string python_value(const Value& value);
std::string matlab_value(const Value& value, const Option& option, std::size_t rank);

/// Wrapped help, with `prefix` before each line.
std::string paragraph(const std::string& help, const std::string& prefix, std::size_t width);

/// Names with their help beside them, wrapped, and with `prefix` before each line.
std::string two_columns(const std::vector<std::pair<std::string, std::string>>& rows, const std::string& prefix,
                        std::size_t width);

/// A call that is `head`, the arguments and ")". Where a line would be too long, `line_break` ends it and begins the
/// next.
std::string wrapped_call(std::string head, const std::vector<std::string>& arguments, const std::string& line_break);

/// With its first letter in upper case.
std::string capitalised(std::string help);

}  // namespace refocal::generate
