#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/runtime/read_numbers.hpp"
#include "pipeline/options/value.hpp"

namespace refocal {

inline constexpr std::size_t kLongestExpression = 4000;

struct Token {
  enum class Kind : std::uint8_t { number, name, symbol, end };

  Kind kind = Kind::end;
  /// Within the expression's text.
  std::string_view text;
  Number number;
};

/// The last token is of kind `end`. Throws InputError.
std::vector<Token> tokenise(const Value& expression);

/// Throws InputError with `message`, and the text from the token on.
[[noreturn]] void fail_at(const Value& expression, const Token& token, std::string_view message);

/// The expression for a pipeline file: MATLAB's index(2), which counts from 1, becomes (index(-2) + 1).
std::string expression_from_column_major(const Value& expression);

}  // namespace refocal
