#include "frontend/ptx/operand_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "ir/warp.h"

namespace rewarp::ptx {
namespace {

using syntax::Operand;
using Kind = Operand::Kind;

constexpr int kMaxDepth = 100;

struct Operator {
  std::string_view spelling;
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

constexpr bool less(uint64_t a, uint64_t b) { return int64_t(a) < int64_t(b); }

// Constants are signed, except to the remainder.
constexpr Operator kOperators[] = {
    {"*", 10, [](uint64_t a, uint64_t b) { return a * b; }},
    {"/", 10, [](uint64_t a, uint64_t b) -> uint64_t { return b == UINT64_MAX ? -a : int64_t(a) / int64_t(b); }},
    {"%", 10, [](uint64_t a, uint64_t b) { return a % b; }},
    {"+", 9, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 9, [](uint64_t a, uint64_t b) { return a - b; }},
    {"<<", 8, [](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; }},
    {">>", 8, [](uint64_t a, uint64_t b) -> uint64_t { return int64_t(a) >> std::min<uint64_t>(b, 63); }},
    {"<", 7, [](uint64_t a, uint64_t b) -> uint64_t { return less(a, b); }},
    {">", 7, [](uint64_t a, uint64_t b) -> uint64_t { return less(b, a); }},
    {"<=", 7, [](uint64_t a, uint64_t b) -> uint64_t { return !less(b, a); }},
    {">=", 7, [](uint64_t a, uint64_t b) -> uint64_t { return !less(a, b); }},
    {"==", 6, [](uint64_t a, uint64_t b) -> uint64_t { return a == b; }},
    {"!=", 6, [](uint64_t a, uint64_t b) -> uint64_t { return a != b; }},
    {"&", 5, [](uint64_t a, uint64_t b) { return a & b; }},
    {"^", 4, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"|", 3, [](uint64_t a, uint64_t b) { return a | b; }},
    {"&&", 2, [](uint64_t a, uint64_t b) -> uint64_t { return a != 0 && b != 0; }},
    {"||", 1, [](uint64_t a, uint64_t b) -> uint64_t { return a != 0 || b != 0; }}};

Operand numberOf(const Token& token) {
  const auto read = [&](std::string_view digits, auto value, auto format) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, format);
    if (error != std::errc() || end != digits.data() + digits.size()) {
      syntax::malformed(token.position, fmt::format("`{}` is not a number of 64 bits", token.text));
    }
    return std::bit_cast<uint64_t>(value);
  };
  const auto number = [&](Kind kind, uint64_t bits) { return Operand{kind, token.position, {}, {}, bits}; };
  std::string_view text = token.text;
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 32 : 0;
  if (prefix == 'f' && text.size() == 10) return number(Kind::Single, read(text.substr(2), uint64_t{}, 16));
  if (prefix == 'd' && text.size() == 18) return number(Kind::Double, read(text.substr(2), uint64_t{}, 16));
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    return number(Kind::Double, read(text, 0.0, std::chars_format::general));
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
  return number(Kind::Integer, read(text.substr(base == 16 || base == 2 ? 2 : 0), uint64_t{}, base));
}

class OperandParser {
 public:
  explicit OperandParser(Lexer& lexer) : lexer_(lexer) {}

  Operand operand(int depth) {
    if (depth > kMaxDepth) syntax::malformed(lexer_.peek().position, "the operand nests too deeply");
    const syntax::Position position = lexer_.peek().position;
    if (lexer_.accept("{")) return {.kind = Kind::Vector, .position = position, .elements = list("}", depth)};
    if (lexer_.accept("[")) return address(position, depth);
    const bool isNegated = lexer_.peek().text == "!" && isName(1);
    if (isNegated) lexer_.take();
    if (!isName()) return expression(0, depth);

    Operand result = name();
    result.isNegated = isNegated;
    if (lexer_.accept("|")) return {.kind = Kind::Pair, .position = position, .elements = {result, name()}};
    if (lexer_.peek().text == "+" || lexer_.peek().text == "-") result.bits = integer(expression(0, depth));
    return result;
  }

  Operand operandOfCall() {
    const syntax::Position position = lexer_.peek().position;
    return lexer_.accept("(") ? Operand{.kind = Kind::List, .position = position, .elements = list(")", 0)}
                              : operand(0);
  }

  static uint64_t integer(const Operand& operand) {
    if (operand.kind != Kind::Integer) syntax::malformed(operand.position, "expected an integer");
    return operand.bits;
  }

 private:
  bool isName(size_t ahead = 0) const {
    return lexer_.peek(ahead).kind == Token::Kind::Name && lexer_.peek(ahead).text != "WARP_SZ";
  }

  Operand name() {
    const bool isGeneric = lexer_.peek(1).text == "(" && lexer_.accept("generic") && lexer_.accept("(");
    const Token& token = lexer_.expect(Token::Kind::Name, "a name");
    Operand result{.position = token.position, .name = std::string(token.text), .isGeneric = isGeneric};
    if (isGeneric) lexer_.expect(")");
    if (lexer_.at(Token::Kind::Directive)) result.selector = lexer_.take().text.substr(1);
    return result;
  }

  std::vector<Operand> list(std::string_view closing, int depth) {
    std::vector<Operand> elements;
    if (lexer_.accept(closing)) return elements;
    do {
      elements.push_back(operand(depth + 1));
    } while (lexer_.accept(","));
    lexer_.expect(closing);
    return elements;
  }

  /// A second name is an operand of `asm` that is constant only once loops are unrolled.
  Operand address(syntax::Position position, int depth) {
    Operand result{.kind = Kind::Address, .position = position};
    do {
      result.elements.push_back(isName() ? name() : expression(0, depth));
    } while (lexer_.accept("+") || lexer_.peek().text == "-");
    // Only a texture or a tensor has coordinates, and the instruction is refused by name.
    if (lexer_.accept(",")) return {.kind = Kind::List, .position = position, .elements = list("]", depth)};
    lexer_.expect("]");
    return result;
  }

  Operand expression(int precedence, int depth) {
    Operand left = unary(depth);
    for (;;) {
      const Operator* next = std::ranges::find(kOperators, lexer_.peek().text, &Operator::spelling);
      if (next == std::end(kOperators) || next->precedence <= precedence || isName(1)) break;
      lexer_.take();
      const Operand right = expression(next->precedence, depth + 1);
      if (integer(right) == 0 && (next->spelling == "/" || next->spelling == "%")) {
        syntax::malformed(right.position, "the constant is divided by zero");
      }
      left.bits = next->apply(integer(left), right.bits);
    }
    if (precedence > 0 || !lexer_.accept("?")) return left;
    const Operand chosen = expression(0, depth + 1);
    lexer_.expect(":");
    const Operand other = expression(0, depth + 1);
    return integer(left) != 0 ? chosen : other;
  }

  Operand unary(int depth) {
    const syntax::Position position = lexer_.peek().position;
    if (depth > kMaxDepth) syntax::malformed(position, "the constant nests too deeply");
    const auto constant = [&](uint64_t bits) { return Operand{Kind::Integer, position, {}, {}, bits}; };
    if (lexer_.accept("WARP_SZ")) return constant(ir::kWarpSize);
    if (lexer_.accept("+")) return unary(depth + 1);
    if (lexer_.accept("~")) return constant(~integer(unary(depth + 1)));
    if (lexer_.accept("!")) return constant(integer(unary(depth + 1)) == 0);
    if (lexer_.accept("-")) {
      Operand value = unary(depth + 1);
      const uint64_t sign = uint64_t{1} << (value.kind == Kind::Single ? 31 : 63);
      value.bits = value.kind == Kind::Integer ? -value.bits : value.bits ^ sign;
      return value;
    }
    if (!lexer_.accept("(")) return numberOf(lexer_.expect(Token::Kind::Number, "an operand"));
    Operand inner = expression(0, depth + 1);
    lexer_.expect(")");
    return inner;
  }

  Lexer& lexer_;
};

}  // namespace

Operand parseOperand(Lexer& lexer) { return OperandParser(lexer).operand(0); }

Operand parseOperandOfCall(Lexer& lexer) { return OperandParser(lexer).operandOfCall(); }

uint64_t parseInteger(Lexer& lexer) { return OperandParser::integer(parseOperand(lexer)); }

uint64_t parseLiteral(Lexer& lexer) {
  return OperandParser::integer(numberOf(lexer.expect(Token::Kind::Number, "an integer")));
}

}  // namespace rewarp::ptx
