#include "backend/simt/widen_halves.h"

#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;

bool isHalf(Type type) { return type == Type::F16 || type == Type::BF16; }

class Widener {
 public:
  Widener(ir::Builder& builder, HalfSupport machine) : b_(builder), kernel_(builder.kernel()), machine_(machine) {}

  Value expand(const ir::Op& op) {
    const Type result = kernel_.typeOf(op.result());
    const Value first = op.operands[0];
    switch (op.opcode) {
      case Opcode::FConvert: return convert(first, result);
      case Opcode::FNeg: return cast(b_.withConstant(Opcode::Xor, cast(first, Type::I16), 0x8000), result);
      case Opcode::FAbs: return cast(b_.withConstant(Opcode::And, cast(first, Type::I16), 0x7fff), result);
      case Opcode::SToF:
      // An integer that f32 rounds is beyond the range of f16.
      case Opcode::UToF:
        return convert(b_.emit(op.opcode, result == Type::F16 ? Type::F32 : Type::F64, {first}), result);
      default: break;
    }
    // With more than twice the precision, f32 rounds twice harmlessly. Only fma's exact result is too long for that.
    const bool needsDoubles = op.opcode == Opcode::Fma && !(result == Type::F16 && machine_.prefersFloats);
    const Type wide = needsDoubles ? Type::F64 : Type::F32;
    std::vector<Value> operands = op.operands;
    for (Value& operand : operands) operand = convert(operand, wide);
    if (!isHalf(result)) return b_.emit(op.opcode, result, operands);
    if (op.opcode != Opcode::Fma) return convert(b_.emit(op.opcode, operands), result);
    // The product is exact.
    const Value product = b_.emit(Opcode::FMul, {operands[0], operands[1]});
    return convert(needsDoubles ? b_.emit(Opcode::FAdd, {product, operands[2]}) : sumToOdd(b_, product, operands[2]),
                   result);
  }

 private:
  Value convert(Value x, Type to) {
    const Type from = kernel_.typeOf(x);
    if (from == to) return x;
    if (from == Type::BF16) return convert(cast(b_.withConstant(Opcode::Shl, halfBits(x), 16), Type::F32), to);
    if (from == Type::F16) return convert(machine_.convertsHalves ? fconvert(x, Type::F32) : fromF16(x), to);
    if (!isHalf(to)) return fconvert(x, to);
    if (from == Type::F64) x = roundToOdd(x);
    if (to == Type::BF16) return toBF16(x);
    if (!machine_.convertsHalves) return toF16(x);
    // Kernels often pack halves into integers, where a NaN's bits show. This one converts to the GPU's.
    const Value nan = b_.constant(Type::F32, 0x7fffffff);
    return fconvert(b_.emit(Opcode::Select, {b_.emit(Opcode::FNe, {x, x}), nan, x}), to);
  }

  /// An inexact result gets an odd last bit, so that rounding it again gives what one rounding would.
  Value roundToOdd(Value x) {
    const Value nearest = fconvert(x, Type::F32);
    const Value back = fconvert(nearest, Type::F64);
    const Value overshot = b_.emit(Opcode::FLt, {b_.emit(Opcode::FAbs, {x}), b_.emit(Opcode::FAbs, {back})});
    const Value truncated = b_.emit(Opcode::Sub, {cast(nearest, Type::I32), widen(overshot)});
    return cast(b_.emit(Opcode::Or, {truncated, widen(b_.emit(Opcode::FNe, {x, back}))}), Type::F32);
  }

  /// `bits >> count`, rounded to nearest even.
  Value shiftRounding(Value bits, unsigned count) {
    const Value odd = b_.withConstant(Opcode::And, b_.withConstant(Opcode::LShr, bits, count), 1);
    const Value biased = b_.emit(Opcode::Add, {b_.withConstant(Opcode::Add, bits, (1U << (count - 1)) - 1), odd});
    return b_.withConstant(Opcode::LShr, biased, count);
  }

  Value toBF16(Value x) { return narrow(x, shiftRounding(cast(x, Type::I32), 16), Type::BF16); }

  Value toF16(Value x) {
    const Value magnitude = b_.emit(Opcode::FAbs, {x});
    const Value rebiased = b_.withConstant(Opcode::Sub, cast(magnitude, Type::I32), (127 - 15) << 23);
    const Value normal = b_.withConstant(Opcode::UMin, shiftRounding(rebiased, 13), 0x7c00);
    // A float of 1/2 has the spacing of subnormal halves, so this sum does the rounding.
    const Value sum = cast(b_.emit(Opcode::FAdd, {magnitude, b_.real(Type::F32, 0.5)}), Type::I32);
    const Value isSubnormal = b_.emit(Opcode::FLt, {magnitude, b_.real(Type::F32, 0x1p-14)});
    const Value sign = b_.withConstant(Opcode::And, b_.withConstant(Opcode::LShr, cast(x, Type::I32), 16), 0x8000);
    return narrow(x, b_.emit(Opcode::Or, {b_.emit(Opcode::Select, {isSubnormal, sum, normal}), sign}), Type::F16);
  }

  Value fromF16(Value x) {
    const Value bits = halfBits(x);
    const Value shifted = b_.withConstant(Opcode::Shl, b_.withConstant(Opcode::And, bits, 0x7fff), 13);
    const Value finite = b_.emit(Opcode::FMul, {cast(shifted, Type::F32), b_.real(Type::F32, 0x1p112)});
    const Value special = cast(b_.withConstant(Opcode::Or, shifted, 0x7f800000), Type::F32);
    const Value isFinite = b_.withConstant(Opcode::ULt, shifted, 0x7c00 << 13);
    const Value sign = cast(b_.withConstant(Opcode::Shl, bits, 16), Type::F32);
    return b_.emit(Opcode::CopySign, {b_.emit(Opcode::Select, {isFinite, finite, special}), sign});
  }

  Value narrow(Value original, Value bits, Type to) {
    const Value isNan = b_.emit(Opcode::FNe, {original, original});
    const Value chosen = b_.emit(Opcode::Select, {isNan, b_.constant(Type::I32, 0x7fff), bits});
    return cast(b_.emit(Opcode::Trunc, Type::I16, {chosen}), to);
  }

  Value halfBits(Value x) { return widen(cast(x, Type::I16)); }
  Value widen(Value x) { return b_.emit(Opcode::ZExt, Type::I32, {x}); }
  Value cast(Value x, Type to) { return b_.emit(Opcode::Bitcast, to, {x}); }
  Value fconvert(Value x, Type to) { return b_.emit(Opcode::FConvert, to, {x}); }

  ir::Builder& b_;
  const ir::Kernel& kernel_;
  const HalfSupport machine_;
};

/// Adds by retrying a compare-and-swap, as no processor has the instruction.
Value addAtomically(ir::Builder& b, const ir::Op& op) {
  return updateAtomically(b, op.operands[0], b.kernel().typeOf(op.result()), op.access,
                          [&](ir::Builder& in, Value old) { return in.emit(Opcode::FAdd, {old, op.operands[1]}); });
}

}  // namespace

void widenHalves(ir::Kernel& kernel, HalfSupport machine) {
  const auto holdsHalf = [&](Value value) { return isHalf(kernel.typeOf(value)); };
  expandOps(kernel, [&](ir::Builder& b, const ir::Op& op) {
    return op.opcode == Opcode::AtomicFAdd && holdsHalf(op.result()) ? addAtomically(b, op) : Value{};
  });
  expandOps(kernel, [&](ir::Builder& b, const ir::Op& op) -> Value {
    const ir::OpInfo& info = ir::infoOf(op.opcode);
    if (!op.has(ir::Pure) || (info.t != ir::TypeClass::Float && info.u != ir::TypeClass::Float)) return {};
    return holdsHalf(op.result()) || holdsHalf(op.operands[0]) ? Widener(b, machine).expand(op) : Value{};
  });
}

}  // namespace rewarp::simt
