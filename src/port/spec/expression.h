#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "port/spec/number.h"
#include "port/spec/origin.h"

namespace rewarp::port {

/// Indexed like Spec::symbols. A symbol that nothing has given a value has none.
using SymbolValues = std::vector<std::optional<Number>>;

/// Whether `text` can name a symbol.
bool isIdentifier(std::string_view text);

/// A number, a symbol, or `+ - * / %`, `ceil_div`, `min` and `max` of those on checked 64-bit integers.
/// Division rounds down, as Python's does.
class Expression {
 public:
  /// Gives the index of the symbol with this name.
  using Resolver = std::function<size_t(std::string_view name)>;

  static Expression parse(std::string_view text, Origin origin, const Resolver& resolve);
  static Expression constant(Number value, Origin origin = {});
  static Expression symbol(size_t index, std::string name, Origin origin);

  const std::string& text() const { return text_; }
  const Origin& origin() const { return origin_; }

  /// The symbols that it mentions, each once.
  const std::vector<size_t>& symbols() const { return symbols_; }
  /// Whether all of them have values.
  bool isKnown(const SymbolValues& values) const;
  /// Whether it has a `/`.
  bool divides() const;

  /// Throws a BadInput Error on overflow, division by zero, arithmetic on a fraction, or a symbol without a value.
  Number evaluate(const SymbolValues& values) const;
  /// The same, for a result that must be an integer from `least` to `most`.
  int64_t evaluateInteger(const SymbolValues& values, int64_t least, int64_t most = INT64_MAX) const;

  /// The value of the symbol `unknown` that makes this equal `result`, if it occurs once, under `+`, `-` and `*` alone,
  /// the others have values, and exactly one integer does so.
  std::optional<int64_t> solve(size_t unknown, int64_t result, const SymbolValues& values) const;

  /// Such as " with n = 3, k = 4", to end a message; empty without symbols.
  std::string describeValues(const SymbolValues& values) const;

 private:
  enum class Kind : uint8_t { Constant, Symbol, Add, Subtract, Multiply, Divide, Remainder, CeilDivide, Min, Max };

  /// Operands come before their users, so the root is last.
  struct Node {
    Kind kind = Kind::Constant;
    uint32_t left = 0;  ///< For a symbol, its place in `symbols_`.
    uint32_t right = 0;
    Number value = 0;
  };

  class Parser;

  Number leaf(const Node& node, const SymbolValues& values) const;
  int64_t integerAt(size_t index, const SymbolValues& values) const;
  bool mentions(size_t index, size_t unknown) const;

  std::string text_;
  Origin origin_;
  std::vector<Node> nodes_;
  std::vector<size_t> symbols_;
  std::vector<std::string> names_;
};

}  // namespace rewarp::port
