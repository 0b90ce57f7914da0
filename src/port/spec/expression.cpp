#include "port/spec/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "port/spec/punctuation.h"

namespace rewarp::port {
namespace {

/// Also bounds the depth to which parsing and evaluation recurse.
constexpr size_t kMaxLength = 1000;

using Wide = __int128;

Wide floorDivide(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

bool isInt64(Wide value) { return value >= INT64_MIN && value <= INT64_MAX; }

bool isWordCharacter(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80; }

bool hasValue(const SymbolValues& values, size_t symbol) { return symbol < values.size() && values[symbol]; }

}  // namespace

class Expression::Parser {
 public:
  Parser(Expression& result, const Resolver& resolve) : result_(result), resolve_(resolve), rest_(result.text_) {}

  void parse() {
    // A symbol may have any other character beyond ASCII.
    if (std::optional<std::string> fix = fixForPunctuation(rest_)) {
      result_.origin_.fail("bad_expression", fmt::format("`{}` is no expression", rest_), std::move(*fix));
    }
    sum();
    if (!skipSpace().empty()) fail("an operator");
  }

 private:
  std::string_view skipSpace() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    return rest_;
  }

  bool accept(std::string_view token) {
    if (!skipSpace().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("`{}`", token));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    const bool cutAtComma = rest_.empty() && expected == "`,`";
    result_.origin_.fail("bad_expression",
                         fmt::format("expected {} {} `{}`", expected,
                                     rest_.empty() ? "after" : fmt::format("at `{}` in", rest_), result_.text_),
                         cutAtComma
                             ? "give two operands, and put the expression in quotes: inside { }, a comma ends it"
                             : "an expression has numbers, symbols, + - * / %, parentheses, ceil_div, min and max");
  }

  uint32_t add(Node node) {
    result_.nodes_.push_back(node);
    return result_.nodes_.size() - 1;
  }

  uint32_t sum() {
    uint32_t left = product();
    while (true) {
      if (accept("+")) {
        left = add({Kind::Add, left, product()});
      } else if (accept("-")) {
        left = add({Kind::Subtract, left, product()});
      } else {
        return left;
      }
    }
  }

  uint32_t product() {
    uint32_t left = factor();
    while (true) {
      if (accept("*")) {
        left = add({Kind::Multiply, left, factor()});
      } else if (accept("//") || accept("/")) {
        left = add({Kind::Divide, left, factor()});
      } else if (accept("%")) {
        left = add({Kind::Remainder, left, factor()});
      } else {
        return left;
      }
    }
  }

  uint32_t factor() {
    if (accept("-")) return add({Kind::Subtract, add({}), factor()});
    if (accept("(")) {
      const uint32_t inner = sum();
      expect(")");
      return inner;
    }
    const std::string_view word = rest_.substr(0, std::ranges::find_if_not(rest_, isWordCharacter) - rest_.begin());
    const std::optional<Number> number = parseNumber(word);
    if (!number && !isIdentifier(word)) fail("a number or a symbol");
    rest_.remove_prefix(word.size());
    if (number) return add({.value = *number});
    return accept("(") ? call(word) : symbol(word);
  }

  uint32_t call(std::string_view name) {
    if (name != "ceil_div" && name != "min" && name != "max") {
      result_.origin_.fail("bad_expression", fmt::format("`{}` is not a function", name),
                           suggest(name, {"ceil_div", "min", "max"}));
    }
    const Kind kind = name == "min" ? Kind::Min : name == "max" ? Kind::Max : Kind::CeilDivide;
    uint32_t left = sum();
    expect(",");
    do {
      left = add({kind, left, sum()});
    } while (kind != Kind::CeilDivide && accept(","));
    expect(")");
    return left;
  }

  uint32_t symbol(std::string_view name) {
    const uint32_t place = std::ranges::find(result_.names_, name) - result_.names_.begin();
    if (place == result_.names_.size()) {
      result_.names_.emplace_back(name);
      result_.symbols_.push_back(resolve_(name));
    }
    return add({Kind::Symbol, place});
  }

  Expression& result_;
  const Resolver& resolve_;
  std::string_view rest_;
};

bool isIdentifier(std::string_view text) {
  return !text.empty() && text.find_first_of("0123456789") != 0 && text.find('.') == std::string_view::npos &&
         std::ranges::all_of(text, isWordCharacter);
}

Expression Expression::parse(std::string_view text, Origin origin, const Resolver& resolve) {
  if (text.size() > kMaxLength) {
    origin.fail("bad_expression", fmt::format("an expression may have at most {} characters", kMaxLength));
  }
  const size_t start = std::min(text.find_first_not_of(" \t\n"), text.size());
  text = text.substr(start, text.find_last_not_of(" \t\n") + 1 - start);
  if (const auto number = parseNumber(text)) return constant(*number, std::move(origin));
  Expression result;
  result.text_ = text;
  result.origin_ = std::move(origin);
  Parser(result, resolve).parse();
  return result;
}

Expression Expression::constant(Number value, Origin origin) {
  Expression result;
  result.text_ = formatNumber(value);
  result.origin_ = std::move(origin);
  result.nodes_ = {{.value = value}};
  return result;
}

Expression Expression::symbol(size_t index, std::string name, Origin origin) {
  Expression result;
  result.text_ = name;
  result.origin_ = std::move(origin);
  result.nodes_ = {{Kind::Symbol}};
  result.symbols_ = {index};
  result.names_ = {std::move(name)};
  return result;
}

bool Expression::isKnown(const SymbolValues& values) const {
  return std::ranges::all_of(symbols_, [&](size_t index) { return hasValue(values, index); });
}

bool Expression::divides() const { return std::ranges::count(nodes_, Kind::Divide, &Node::kind) != 0; }

Number Expression::leaf(const Node& node, const SymbolValues& values) const {
  if (node.kind == Kind::Constant) return node.value;
  if (!hasValue(values, symbols_[node.left])) {
    origin_.fail("missing_symbol", fmt::format("symbol `{}` has no value", names_[node.left]),
                 fmt::format("add `{}: VALUE` to `symbols`", names_[node.left]));
  }
  return *values[symbols_[node.left]];
}

int64_t Expression::integerAt(size_t index, const SymbolValues& values) const {
  const Node& node = nodes_[index];
  const auto fail = [&](std::string_view problem) {
    origin_.fail("bad_value", fmt::format("`{}` {}{}", text_, problem, describeValues(values)));
  };
  if (node.kind <= Kind::Symbol) {
    const std::optional<int64_t> integer = toInteger(leaf(node, values));
    if (!integer)
      fail(nodes_.size() == 1 ? "is not a 64-bit integer" : "does arithmetic on what is not a 64-bit integer");
    return *integer;
  }
  const Wide a = integerAt(node.left, values);
  const Wide b = integerAt(node.right, values);
  if (b == 0 && node.kind >= Kind::Divide && node.kind <= Kind::CeilDivide) fail("divides by zero");
  const Wide result = [&] {
    switch (node.kind) {
      case Kind::Add: return a + b;
      case Kind::Subtract: return a - b;
      case Kind::Multiply: return a * b;
      case Kind::Divide: return floorDivide(a, b);
      case Kind::Remainder: return a - floorDivide(a, b) * b;
      case Kind::CeilDivide: return -floorDivide(-a, b);
      case Kind::Min: return std::min(a, b);
      default: return std::max(a, b);
    }
  }();
  if (!isInt64(result)) fail("overflows 64 bits");
  return static_cast<int64_t>(result);
}

Number Expression::evaluate(const SymbolValues& values) const {
  return nodes_.size() == 1 ? leaf(nodes_[0], values) : integerAt(nodes_.size() - 1, values);
}

int64_t Expression::evaluateInteger(const SymbolValues& values, int64_t least, int64_t most) const {
  const int64_t value = integerAt(nodes_.size() - 1, values);
  if (value >= least && value <= most) return value;
  const std::string subject = text_ == std::to_string(value) ? "it" : fmt::format("`{}`", text_);
  origin_.fail("bad_value", fmt::format("{} is {}{}, and must be at {} {}", subject, value,
                                        nodes_.size() == 1 ? "" : describeValues(values),
                                        value < least ? "least" : "most", value < least ? least : most));
}

bool Expression::mentions(size_t index, size_t unknown) const {
  const Node& node = nodes_[index];
  if (node.kind <= Kind::Symbol) return node.kind == Kind::Symbol && symbols_[node.left] == unknown;
  return mentions(node.left, unknown) || mentions(node.right, unknown);
}

std::optional<int64_t> Expression::solve(size_t unknown, int64_t result, const SymbolValues& values) const {
  size_t index = nodes_.size() - 1;
  const auto isSettled = [&](size_t other) { return other == unknown || hasValue(values, other); };
  if (!mentions(index, unknown) || !std::ranges::all_of(symbols_, isSettled)) return std::nullopt;

  // Undoes one operation at a time, from the root down to the symbol.
  Wide target = result;
  while (nodes_[index].kind != Kind::Symbol) {
    const Node& node = nodes_[index];
    const bool onLeft = mentions(node.left, unknown);
    if (node.kind > Kind::Multiply || (onLeft && mentions(node.right, unknown))) return std::nullopt;
    const Wide other = integerAt(onLeft ? node.right : node.left, values);
    if (node.kind == Kind::Add) {
      target -= other;
    } else if (node.kind == Kind::Subtract) {
      target = onLeft ? target + other : other - target;
    } else if (other != 0 && target % other == 0) {
      target /= other;
    } else {
      return std::nullopt;
    }
    if (!isInt64(target)) return std::nullopt;
    index = onLeft ? node.left : node.right;
  }
  return static_cast<int64_t>(target);
}

std::string Expression::describeValues(const SymbolValues& values) const {
  std::string text;
  for (size_t i = 0; i < symbols_.size(); ++i) {
    if (!hasValue(values, symbols_[i])) continue;
    text += fmt::format("{} {} = {}", text.empty() ? " with" : ",", names_[i], formatNumber(*values[symbols_[i]]));
  }
  return text;
}

}  // namespace rewarp::port
