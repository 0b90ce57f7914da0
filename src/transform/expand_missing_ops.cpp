#include "transform/expand_missing_ops.h"

#include "ir/expand.h"

namespace rewarp::transform {

using namespace ir;
using enum Opcode;

namespace {

/// Each function appends ops on integers of one type.
class Expander {
 public:
  Expander(Builder& out, Type type) : out_(out), type_(integerLike(type)), width_(bitWidth(type)) {}

  Value expand(Opcode opcode, Value a, Value b) {
    const uint64_t sign = uint64_t{1} << (width_ - 1);
    switch (opcode) {
      case SMin: return out_.emit(Select, {op(SLt, a, b), a, b});
      case SMax: return out_.emit(Select, {op(SLt, a, b), b, a});
      case UMin: return out_.emit(Select, {op(ULt, a, b), a, b});
      case UMax: return out_.emit(Select, {op(ULt, a, b), b, a});
      case SRem: return remainder(SDiv, a, b);
      case URem: return remainder(UDiv, a, b);
      case UMulHigh: return highProduct(a, b);
      case SMulHigh: return signedHighProduct(a, b);
      case PopCount: return popCount(a);
      case LeadingZeros: return leadingZeros(a);
      case TrailingZeros: return trailingZeros(a);
      case BitReverse: return reverse(a);
      case FNeg: return like(a, op(Xor, bitsOf(a), sign));
      case FAbs: return like(a, op(And, bitsOf(a), ~sign));
      case CopySign: {
        const Value magnitude = op(And, bitsOf(a), ~sign);
        return like(a, op(Or, magnitude, op(And, bitsOf(b), sign)));
      }
      default: return {};
    }
  }

 private:
  Value op(Opcode opcode, Value a, Value b) { return out_.emit(opcode, {a, b}); }
  Value op(Opcode opcode, Value a, uint64_t bits) { return out_.withConstant(opcode, a, bits); }
  Value bitsOf(Value value) { return out_.emit(Bitcast, type_, {value}); }
  Value like(Value model, Value bits) { return out_.emit(Bitcast, out_.kernel().typeOf(model), {bits}); }

  /// The lower of each two neighbouring fields of `size` bits, and the upper moved down to it.
  std::pair<Value, Value> split(Value value, uint32_t size) {
    const uint64_t mask = ~uint64_t{0} / ((uint64_t{1} << size) + 1);
    return {op(And, value, mask), op(And, op(LShr, value, size), mask)};
  }

  Value remainder(Opcode division, Value a, Value b) {
    const Value rest = op(Sub, a, op(Mul, op(division, a, b), b));
    return out_.emit(Select, {op(Eq, b, 0), out_.constant(type_, allOnes(type_)), rest});
  }

  Value highProduct(Value a, Value b) {
    const uint32_t half = width_ / 2;
    const auto [a0, a1] = split(a, half);
    const auto [b0, b1] = split(b, half);
    const Value carry = op(LShr, op(Mul, a0, b0), half);
    const auto [low, high] = split(op(Add, op(Mul, a1, b0), carry), half);
    const Value carries = op(Add, high, op(LShr, op(Add, op(Mul, a0, b1), low), half));
    return op(Add, op(Mul, a1, b1), carries);
  }

  Value signedHighProduct(Value a, Value b) {
    Value high = op(UMulHigh, a, b);
    high = op(Sub, high, op(And, op(AShr, a, width_ - 1), b));
    return op(Sub, high, op(And, op(AShr, b, width_ - 1), a));
  }

  Value popCount(Value value) {
    for (uint32_t size = 1; size < width_; size *= 2) {
      const auto [lower, upper] = split(value, size);
      value = op(Add, lower, upper);
    }
    return value;
  }

  Value leadingZeros(Value value) {
    for (uint32_t size = 1; size < width_; size *= 2) value = op(Or, value, op(LShr, value, size));
    return out_.emit(PopCount, {op(Xor, value, allOnes(type_))});
  }

  Value trailingZeros(Value value) {
    const Value inverse = op(Xor, value, allOnes(type_));
    return out_.emit(PopCount, {op(And, inverse, op(Sub, value, 1))});
  }

  Value reverse(Value value) {
    for (uint32_t size = 1; size < width_; size *= 2) {
      const auto [lower, upper] = split(value, size);
      value = op(Or, op(Shl, lower, size), upper);
    }
    return value;
  }

  Builder& out_;
  const Type type_;
  const uint32_t width_;
};

}  // namespace

void expandMissingOps(Kernel& kernel, const std::function<bool(Opcode)>& isMissing) {
  // One expansion may use an op that has another.
  for (bool changed = true; std::exchange(changed, false);) {
    expandOps(kernel, [&](Builder& out, const Op& op) {
      if (!op.has(Pure) || op.operands.empty() || !isMissing(op.opcode)) return Value{};
      const Value value =
          Expander(out, kernel.typeOf(op.result())).expand(op.opcode, op.operands.front(), op.operands.back());
      changed |= static_cast<bool>(value);
      return value;
    });
  }
}

}  // namespace rewarp::transform
