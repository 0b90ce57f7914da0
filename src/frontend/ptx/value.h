#pragma once

#include <concepts>
#include <variant>
#include <vector>

#include "frontend/ptx/type.h"
#include "ir/opcode.h"

namespace llvm {
class Value;
}

/// Arithmetic that emits code, so that an instruction's meaning reads as it does in the manual. Each operation is an op
/// of the IR, chosen by the type of its left operand, and so none is undefined: a long shift shifts every bit out.
namespace rewarp::ptx {

class Code;
class Term;

struct Value {
  Code* code = nullptr;
  llvm::Value* raw = nullptr;
  Type type;

  /// The same bits.
  Value as(Type other) const;
  Value bits() const { return as(type.bits()); }
  /// The same number: integers extend by their own sign, and floats round to nearest. An integer that comes of a float
  /// has 32 or 64 bits, and is truncated and saturated.
  Value to(Type other) const;
  /// `term`, in this value's type.
  Value like(const Term& term) const;
  /// Counting pieces of that type from the lowest bits.
  Value piece(Type element, unsigned index) const;
};

/// A right operand: a value or a number.
class Term {
 public:
  Term(Value value) : content_(value) {}
  Term(double number) : content_(number) {}
  Term(std::integral auto number) : content_(static_cast<int64_t>(number)) {}

 private:
  friend struct Value;
  std::variant<Value, int64_t, double> content_;
};

/// An op whose result has the type of its operands.
Value apply(ir::Opcode opcode, Value a);
Value apply(ir::Opcode opcode, Value a, const Term& b);

Value operator+(Value a, const Term& b);  ///< A pointer moves by bytes.
Value operator-(Value a, const Term& b);
Value operator*(Value a, const Term& b);
Value operator/(Value a, const Term& b);
Value operator%(Value a, const Term& b);
Value operator&(Value a, const Term& b);
Value operator|(Value a, const Term& b);
Value operator^(Value a, const Term& b);
Value operator<<(Value a, const Term& b);
Value operator>>(Value a, const Term& b);
Value operator-(Value a);
Value operator~(Value a);
inline Value operator!(Value predicate) { return ~predicate; }

Value operator==(Value a, const Term& b);
Value operator!=(Value a, const Term& b);
Value operator<(Value a, const Term& b);
Value operator<=(Value a, const Term& b);
inline Value operator>(Value a, const Term& b) { return a.like(b) < a; }
inline Value operator>=(Value a, const Term& b) { return a.like(b) <= a; }

Value select(Value condition, Value ifTrue, const Term& ifFalse);
Value min(Value a, const Term& b);
Value max(Value a, const Term& b);
Value abs(Value a);
Value fma(Value a, Value b, Value c);
inline Value isNan(Value a) { return a != Term(a); }

/// The nearest integer that `width` bits hold, in the type of `a`, which is wider.
Value saturate(Value a, unsigned width, bool isSigned);
/// The lowest `width` bits of `a`, extended by the sign of its type.
Value extend(Value a, const Term& width);
/// The first piece goes in the lowest bits.
Value pack(const std::vector<Value>& pieces);

}  // namespace rewarp::ptx
