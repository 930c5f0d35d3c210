#include "stages/map/parser.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>

#include "engine/core/text.hpp"
#include "pipeline/options/expression_tokens.hpp"

namespace refocal::map {
namespace {

struct Infix {
  /// A higher precedence binds tighter. Prefix operators and powers bind tighter than all of these.
  int precedence;
  Op op;
  bool swapped = false;
};

const std::map<std::string_view, Infix> kInfixes{{"|", {1, Op::logical_or}},   {"&", {2, Op::logical_and}},
                                                 {"<", {3, Op::less}},         {">", {3, Op::less, true}},
                                                 {"<=", {3, Op::less_equal}},  {">=", {3, Op::less_equal, true}},
                                                 {"==", {3, Op::equal}},       {"~=", {3, Op::not_equal}},
                                                 {"!=", {3, Op::not_equal}},   {"+", {4, Op::add}},
                                                 {"-", {4, Op::subtract}},     {".*", {5, Op::multiply}},
                                                 {"*", {5, Op::multiply}},     {"./", {5, Op::divide}},
                                                 {"/", {5, Op::divide}},       {".\\", {5, Op::divide, true}},
                                                 {"\\", {5, Op::divide, true}}};

const std::map<std::string_view, Op> kFunctions{
    {"abs", Op::abs},         {"real", Op::real},   {"imag", Op::imag},   {"conj", Op::conj},   {"angle", Op::angle},
    {"complex", Op::complex}, {"sqrt", Op::sqrt},   {"exp", Op::exp},     {"log", Op::log},     {"log10", Op::log10},
    {"sin", Op::sin},         {"cos", Op::cos},     {"min", Op::min},     {"max", Op::max},     {"tan", Op::tan},
    {"tanh", Op::tanh},       {"floor", Op::floor}, {"ceil", Op::ceil},   {"round", Op::round}, {"sign", Op::sign},
    {"isnan", Op::isnan},     {"mod", Op::mod},     {"atan2", Op::atan2}, {"where", Op::where}};

const std::map<std::string_view, Fragment (Symbols::*)(double)> kFunctionsOfAxes{
    {"index", &Symbols::index}, {"size", &Symbols::size}, {"coordinate", &Symbols::coordinate}};

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
const std::map<std::string_view, Number> kConstants{
    {"pi", std::numbers::pi}, {"i", {0, 1}}, {"j", {0, 1}}, {"Inf", kInf}, {"inf", kInf}, {"NaN", kNan}, {"nan", kNan}};

class Parser {
 public:
  Parser(const Value& expression, Symbols& symbols)
      : expression_(expression), symbols_(symbols), tokens_(tokenise(expression)) {}

  Fragment whole() {
    Fragment fragment = infix();
    if (next().kind != Token::Kind::end) refuse_next("an operator");
    if (fragment.registers > kRegisters) fail(tokens_.front(), "too many calls of where lie within each other");
    return fragment;
  }

 private:
  [[nodiscard]] const Token& next() const { return tokens_[at_]; }
  [[nodiscard]] bool next_is_power() const { return next().text == ".^" || next().text == "^"; }
  [[nodiscard]] bool next_is_prefix() const {
    return next().text.size() == 1 && next().text.find_first_of("+-~!") == 0;
  }

  bool take(std::string_view symbol) {
    const bool found = next().text == symbol;
    if (found) ++at_;
    return found;
  }

  [[noreturn]] void fail(const Token& token, std::string_view message) const { fail_at(expression_, token, message); }

  [[noreturn]] void refuse_next(std::string_view wanted) const {
    if (next().text == "&&" || next().text == "||") fail(next(), text("arrays take {} alone", next().text[0]));
    if (at_ > 0 && next().text == "*" && tokens_[at_ - 1].text == "*")
      fail(next(), "write a power with .^, as in MATLAB");
    fail(next(), text("{} is missing", wanted));
  }

  void require_element_wise(const Token& symbol, bool holds) const {
    if (!holds) fail(symbol, text("{0} on arrays is a matrix operation in MATLAB; write .{0}", symbol.text));
  }

  /// Operators wait in a list, so that only parentheses take room on the stack.
  Fragment infix() {
    std::vector<Fragment> operands;
    std::vector<const Token*> waiting;
    for (;;) {
      operands.push_back(prefixed(&Parser::power));
      const int precedence = kInfixes.contains(next().text) ? kInfixes.at(next().text).precedence : 0;
      for (; !waiting.empty() && kInfixes.at(waiting.back()->text).precedence >= precedence; waiting.pop_back())
        join_last_two(*waiting.back(), operands);
      if (precedence == 0) return std::move(operands.front());
      waiting.push_back(&tokens_[at_++]);
    }
  }

  void join_last_two(const Token& symbol, std::vector<Fragment>& operands) const {
    const Infix& meaning = kInfixes.at(symbol.text);
    Fragment right = std::move(operands.back());
    operands.pop_back();
    Fragment& left = operands.back();
    if (meaning.swapped) std::swap(left, right);
    if (symbol.text == "*") require_element_wise(symbol, left.scalar || right.scalar);
    if (symbol.text == "/" || symbol.text == "\\") require_element_wise(symbol, right.scalar);
    left = apply(meaning.op, std::move(left), std::move(right));
  }

  Fragment prefixed(Fragment (Parser::*operand)()) {
    const std::size_t first = at_;
    while (next_is_prefix()) ++at_;
    const std::size_t end = at_;
    Fragment fragment = (this->*operand)();
    for (std::size_t i = end; i-- > first;) {
      if (tokens_[i].text != "+")
        fragment = apply(tokens_[i].text == "-" ? Op::negate : Op::logical_not, std::move(fragment));
    }
    return fragment;
  }

  Fragment power() {
    Fragment base = primary();
    while (next_is_power()) {
      const Token& symbol = tokens_[at_++];
      const bool has_sign = next_is_prefix();
      Fragment exponent = prefixed(&Parser::primary);
      // MATLAB's manual leaves the order of a^-b^c unclear, and advises the same.
      if (has_sign && next_is_power()) fail(symbol, "a power after a signed exponent needs parentheses");
      if (symbol.text == "^") require_element_wise(symbol, base.scalar && exponent.scalar);
      base = apply(Op::power, std::move(base), std::move(exponent));
    }
    return base;
  }

  Fragment primary() {
    const Token& token = next();
    if (token.text == "(") {
      std::vector<Fragment> terms = parenthesised();
      if (terms.size() > 1) fail(token, "a comma belongs in a function's call");
      return std::move(terms[0]);
    }
    if (token.kind != Token::Kind::number && token.kind != Token::Kind::name) refuse_next("a number or a name");
    ++at_;
    if (token.kind == Token::Kind::number) return Fragment::constant(token.number);
    if (next().text == "(") return call(token);
    if (std::optional<Fragment> variable = symbols_.variable(token.text)) return std::move(*variable);
    if (!kConstants.contains(token.text))
      fail(token, text("{} is neither x, nor one of the inputs, nor the name of an earlier stage", token.text));
    return Fragment::constant(kConstants.at(token.text));
  }

  std::vector<Fragment> parenthesised() {
    if (++depth_ > kDeepestNesting) fail(next(), text("parentheses nest deeper than the limit of {}", kDeepestNesting));
    std::vector<Fragment> terms;
    for (bool more = take("("); more; more = take(",")) terms.push_back(infix());
    if (!take(")")) refuse_next("an operator or a closing parenthesis");
    --depth_;
    return terms;
  }

  Fragment call_on_axis(const Token& name) {
    const std::vector<Fragment> arguments = parenthesised();
    if (arguments.size() != 1 || !arguments[0].is_constant() || arguments[0].complex)
      fail(name, text("{} takes the number of an axis, and nothing else", name.text));
    return (symbols_.*kFunctionsOfAxes.at(name.text))(arguments[0].value().real());
  }

  Fragment call(const Token& name) {
    if (kFunctionsOfAxes.contains(name.text)) return call_on_axis(name);
    if (!kFunctions.contains(name.text)) {
      std::vector<std::string> known;
      for (const auto& function : kFunctions) known.emplace_back(function.first);
      for (const auto& function : kFunctionsOfAxes) known.emplace_back(function.first);
      fail(name, text("there is no function {}; there are {}", name.text, join(known)));
    }
    const Op op = kFunctions.at(name.text);
    std::vector<Fragment> arguments = parenthesised();
    if (op == Op::complex && arguments.size() == 1) {
      if (arguments[0].complex) return std::move(arguments[0]);
      arguments.push_back(Fragment::constant(0));
    }
    const Index wanted = op == Op::where ? 3 : 1 + Index{op >= Op::add};
    if (std::ssize(arguments) != wanted) fail(name, text("{} takes {}", name.text, counted(wanted, "argument")));
    const bool any_complex = std::ranges::any_of(arguments, &Fragment::complex);
    if (op == Op::where) return where(std::move(arguments[0]), std::move(arguments[1]), std::move(arguments[2]));
    if ((op == Op::mod || op == Op::atan2) && any_complex) fail(name, text("{} takes real arguments", name.text));
    if (op == Op::complex && any_complex) fail(name, "complex takes a real and an imaginary part that are both real");
    return wanted == 1 ? apply(op, std::move(arguments[0]))
                       : apply(op, std::move(arguments[0]), std::move(arguments[1]));
  }

  const Value& expression_;
  Symbols& symbols_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Fragment parse(const Value& expression, Symbols& symbols) { return Parser(expression, symbols).whole(); }

}  // namespace refocal::map
