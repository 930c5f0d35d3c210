#include "pipeline/options/expression_tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/core/text.hpp"

namespace refocal {
namespace {

bool is_digit(std::string_view rest, std::size_t at) { return at < rest.size() && rest[at] >= '0' && rest[at] <= '9'; }

std::size_t symbol_length(std::string_view rest) {
  constexpr std::array kPairs{".*", "./", ".\\", ".^", "<=", ">=", "==", "~=", "!=", "&&", "||"};
  if (std::ranges::any_of(kPairs, [&](const char* pair) { return rest.starts_with(pair); })) return 2;
  return rest.find_first_of("+-*/\\^<>~!&|(),") == 0 ? 1 : 0;
}

Token read_number(const Value& expression, std::string_view rest) {
  double value = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  std::size_t length = end - rest.data();
  if (error != std::errc{}) fail_at(expression, {Token::Kind::number, rest}, "the number is out of range");
  // In 1./x the dot belongs to the operator.
  if (rest[length - 1] == '.' && symbol_length(rest.substr(length - 1)) == 2) --length;
  const bool imaginary = rest.substr(length).find_first_of("ij") == 0 && identifier_length(rest.substr(length)) == 1;
  if (imaginary) return {Token::Kind::number, rest.substr(0, length + 1), {0, value}};
  return {Token::Kind::number, rest.substr(0, length), value};
}

Token read_token(const Value& expression, std::string_view rest) {
  if (is_digit(rest, rest[0] == '.' ? 1 : 0)) return read_number(expression, rest);
  if (const std::size_t length = identifier_length(rest); length > 0)
    return {Token::Kind::name, rest.substr(0, length)};
  if (const std::size_t length = symbol_length(rest); length > 0) return {Token::Kind::symbol, rest.substr(0, length)};
  fail_at(expression, {Token::Kind::symbol, rest}, "this is not element-wise MATLAB");
}

}  // namespace

std::vector<Token> tokenise(const Value& expression) {
  std::string_view rest = expression.text;
  if (rest.size() > kLongestExpression) {
    expression.fail(text("{} has {} characters, and the limit is {}", expression.key, rest.size(), kLongestExpression));
  }
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<Token> tokens;
  while (rest.find_first_not_of(kSpace) != std::string_view::npos) {
    rest.remove_prefix(rest.find_first_not_of(kSpace));
    rest.remove_prefix(tokens.emplace_back(read_token(expression, rest)).text.size());
  }
  tokens.emplace_back();
  return tokens;
}

void fail_at(const Value& expression, const Token& token, std::string_view message) {
  if (token.kind == Token::Kind::end) expression.fail(text("{}, at its end: {}", expression.key, message));
  const std::string_view rest = std::string_view(expression.text).substr(token.text.data() - expression.text.data());
  // Cut at a space, which cannot split a character.
  constexpr std::size_t kShown = 20;
  expression.fail(text(R"({}, at "{}": {})", expression.key, rest.substr(0, rest.find(' ', kShown)), message));
}

std::string expression_from_column_major(const Value& expression) {
  const std::vector<Token> tokens = tokenise(expression);
  std::string converted;
  const auto offset_of = [&](const Token& token) -> std::size_t {
    return &token.text.front() - expression.text.data();
  };
  std::size_t copied = 0;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string_view name = tokens[i].text;
    if ((name != "index" && name != "size" && name != "coordinate") || tokens[i + 1].text != "(") continue;
    const Number dimension = tokens[i + 2].number;
    const bool valid =
        dimension.real() >= 1 && dimension.real() <= kMaxAxes && dimension == std::floor(dimension.real());
    if (!valid || tokens[i + 3].text != ")")
      fail_at(expression, tokens[i], text("{} takes a dimension, counted from 1", name));
    const std::string call = text("{}({})", name, -dimension.real());
    converted.append(expression.text, copied, offset_of(tokens[i]) - copied)
        .append(name == "index" ? text("({} + 1)", call) : call);
    copied = offset_of(tokens[i + 3]) + 1;
  }
  return converted.append(expression.text, copied);
}

}  // namespace refocal
