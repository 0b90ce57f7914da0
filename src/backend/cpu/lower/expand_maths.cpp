#include "backend/cpu/lower/expand_maths.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <span>

#include "ir/expand.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;

// Minimax polynomials with float coefficients, lowest power first. Each adds under a quarter of an ulp.
/// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
constexpr float kExpm1[] = {0.49999997F, 0.166665465F, 0.0416674353F, 0.00836627185F, 0.00138706958F};
/// 2^r for |r| <= 1/2.
constexpr float kExp2[] = {
    1, 0.693147182F, 0.240226477F, 0.0555035956F, 0.00961849932F, 0.00133909704F, 0.000153293106F};
/// (ln(1 + f) - f) / f^2 for 1 + f in [sqrt(1/2), sqrt(2)].
constexpr float kLog1p[] = {-0.499999881F, 0.333333254F,  -0.250016004F, 0.20002F,      -0.166087627F,
                            0.14181219F,   -0.132446885F, 0.129084989F,  -0.0762286186F};
/// erf(x) / x - 1 in x^2, for |x| <= 1.
constexpr float kErfNearZero[] = {0.128379166F,  -0.37612626F,    0.112835787F,   -0.0268533472F,
                                  0.0051871622F, -0.00079978531F, 7.80690316e-05F};
/// log2(erfc(1 + t)) for t in [0, 3].
constexpr float kLog2Erfc[] = {-2.66841674F,  -3.80722141F,    -1.2164017F,    -0.059698768F,
                               0.0139460135F, -0.00237668632F, 0.000195466302F};

/// The high part has so few bits that its product with an exponent is exact.
constexpr double kLn2High = 0.693359375;
constexpr double kLn2Low = std::numbers::ln2 - kLn2High;
/// Adding it rounds a small float to a whole number, and leaves that number in the sum's low bits.
constexpr float kRounder = 0x1.8p23F;

class FloatMaths {
 public:
  FloatMaths(ir::Builder& builder, bool fuse) : b_(builder), fuse_(fuse) {}

  Value exp(Value x) {
    const Reduced reduced = reduceByLn2(clamp(x, -105, 89));
    return scale(add(expm1NearZero(reduced.rest), real(1)), reduced.rounded);
  }

  Value exp2(Value x) {
    x = clamp(x, -151, 129);
    const Value rounded = add(x, real(kRounder));
    return scale(polynomial(sub(x, sub(rounded, real(kRounder))), kExp2), rounded);
  }

  /// t / (t + 2) for t = e^2|x| - 1, which does not cancel near zero.
  Value tanh(Value x) {
    const Value magnitude = atMost(b_.emit(Opcode::FAbs, {x}), 10);
    const Reduced reduced = reduceByLn2(add(magnitude, magnitude));
    const Value power = powerOfTwo(bits(reduced.rounded));
    const Value t = mulAdd(power, expm1NearZero(reduced.rest), sub(power, real(1)));
    return b_.emit(Opcode::CopySign, {b_.emit(Opcode::FDiv, {t, add(t, real(2))}), x});
  }

  Value erf(Value x) {
    const Value magnitude = atMost(b_.emit(Opcode::FAbs, {x}), 4);
    const Value near = mulAdd(magnitude, polynomial(mul(magnitude, magnitude), kErfNearZero), magnitude);
    const Value far = sub(real(1), exp2(polynomial(sub(magnitude, real(1)), kLog2Erfc)));
    return b_.emit(Opcode::CopySign, {select(less(real(1), magnitude), far, near), x});
  }

  Value log(Value x, bool binary) {
    constexpr auto kRootHalf = std::bit_cast<uint32_t>(0.70710678F);
    const Value subnormal = less(x, real(0x1p-126));
    const Value offset = b_.withConstant(Opcode::Sub, bits(select(subnormal, mul(x, real(0x1p23)), x)), kRootHalf);
    const Value exponent = sub(b_.emit(Opcode::SToF, Type::F32, {b_.withConstant(Opcode::AShr, offset, 23)}),
                               select(subnormal, real(23), real(0)));
    const Value significand = b_.withConstant(Opcode::Add, b_.withConstant(Opcode::And, offset, 0x7fffff), kRootHalf);
    const Value f = sub(b_.emit(Opcode::Bitcast, Type::F32, {significand}), real(1));
    const Value tail = mul(mul(f, f), polynomial(f, kLog1p));

    Value result = binary ? mulAdd(add(tail, f), real(std::numbers::log2e), exponent)
                          : mulAdd(exponent, real(kLn2High), add(mulAdd(exponent, real(kLn2Low), tail), f));
    result = select(less(x, real(INFINITY)), result, x);
    result = select(less(x, real(0)), real(NAN), result);
    return select(b_.emit(Opcode::FEq, {x, real(0)}), real(-INFINITY), result);
  }

 private:
  /// x = n ln 2 + rest, where `rounded` is n + kRounder.
  struct Reduced {
    Value rounded;
    Value rest;
  };

  Reduced reduceByLn2(Value x) {
    const Value rounded = mulAdd(x, real(std::numbers::log2e), real(kRounder));
    const Value n = sub(rounded, real(kRounder));
    return {rounded, mulAdd(n, real(-kLn2Low), mulAdd(n, real(-kLn2High), x))};
  }

  Value expm1NearZero(Value r) { return mulAdd(mul(r, r), polynomial(r, kExpm1), r); }

  /// Only the low nine bits of the exponent count, so it may still carry kRounder's.
  Value powerOfTwo(Value exponent) {
    const Value field = b_.withConstant(Opcode::Shl, exponent, 23);
    return b_.emit(Opcode::Bitcast, Type::F32, {b_.withConstant(Opcode::Add, field, std::bit_cast<uint32_t>(1.0F))});
  }

  /// Scales in two halves, so that results may be subnormal or overflow.
  Value scale(Value x, Value rounded) {
    const Value n = bits(rounded);
    const Value half = b_.withConstant(Opcode::LShr, n, 1);
    return mul(mul(x, powerOfTwo(half)), powerOfTwo(b_.emit(Opcode::Sub, {n, half})));
  }

  Value polynomial(Value x, std::span<const float> coefficients) {
    Value sum = real(coefficients.back());
    for (size_t i = coefficients.size() - 1; i-- > 0;) sum = mulAdd(sum, x, real(coefficients[i]));
    return sum;
  }

  /// Unlike fmin and fmax, these keep a NaN.
  Value atMost(Value x, double high) { return select(less(real(high), x), real(high), x); }
  Value clamp(Value x, double low, double high) { return atMost(select(less(x, real(low)), real(low), x), high); }

  Value real(double value) { return b_.real(Type::F32, value); }
  Value bits(Value x) { return b_.emit(Opcode::Bitcast, Type::I32, {x}); }
  Value add(Value x, Value y) { return b_.emit(Opcode::FAdd, {x, y}); }
  Value sub(Value x, Value y) { return b_.emit(Opcode::FSub, {x, y}); }
  Value mul(Value x, Value y) { return b_.emit(Opcode::FMul, {x, y}); }
  Value mulAdd(Value x, Value y, Value z) { return fuse_ ? b_.emit(Opcode::Fma, {x, y, z}) : add(mul(x, y), z); }
  Value less(Value x, Value y) { return b_.emit(Opcode::FLt, {x, y}); }
  Value select(Value condition, Value x, Value y) { return b_.emit(Opcode::Select, {condition, x, y}); }

  ir::Builder& b_;
  bool fuse_;
};

}  // namespace

void expandMaths(ir::Kernel& kernel, const Machine& machine) {
  expandOps(kernel, [&](ir::Builder& b, const ir::Op& op) -> Value {
    if (!op.has(ir::Maths)) return {};
    const Value x = op.operands[0];
    const Type type = kernel.typeOf(x);
    if (op.opcode == Opcode::Rsqrt && type == Type::F32 && machine.estimatesRoots) return {};
    if (op.opcode == Opcode::Rsqrt) return b.emit(Opcode::FDiv, {b.real(type, 1), b.emit(Opcode::Sqrt, {x})});
    if (type != Type::F32) return {};
    FloatMaths maths(b, machine.hasFma);
    switch (op.opcode) {
      case Opcode::Exp: return maths.exp(x);
      case Opcode::Exp2: return maths.exp2(x);
      case Opcode::Log: return maths.log(x, false);
      case Opcode::Log2: return maths.log(x, true);
      case Opcode::Tanh: return maths.tanh(x);
      case Opcode::Erf: return maths.erf(x);
      default: return {};
    }
  });
}

}  // namespace rewarp::cpu
