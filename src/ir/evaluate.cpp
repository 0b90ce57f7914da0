#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "support/diagnostic.h"

namespace rewarp::ir {
namespace {

using enum Opcode;

[[noreturn]] void cannotEvaluate(Opcode opcode) { internalError("cannot evaluate " + std::string(nameOf(opcode))); }

uint64_t reverseBits(uint64_t bits, uint32_t width) {
  uint64_t reversed = 0;
  for (uint32_t i = 0; i < width; ++i) reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}

double minimum(double x, double y) { return std::isnan(y) || x < y || (x == y && std::signbit(x)) ? x : y; }
double maximum(double x, double y) { return std::isnan(y) || x > y || (x == y && !std::signbit(x)) ? x : y; }

double logGamma(double x) {
  int sign = 0;  // std::lgamma puts this in a global variable, which threads would race on.
  return lgamma_r(x, &sign);
}

/// A double has more than twice the precision of any narrower type, so the sum, product, quotient or root of such
/// values is the same whether it is rounded once or through double.
double real(Opcode opcode, double x, double y) {
  switch (opcode) {
    case FAdd: return x + y;
    case FSub: return x - y;
    case FMul: return x * y;
    case FDiv: return x / y;
    case FMin: return minimum(x, y);
    case FMax: return maximum(x, y);
    case FConvert: return x;
    case Sqrt: return std::sqrt(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case FTrunc: return std::trunc(x);
    case Rint: return std::rint(x);
    case Round: return std::round(x);
    case Rsqrt: return 1 / std::sqrt(x);
    case Cbrt: return std::cbrt(x);
    case Exp: return std::exp(x);
    case Exp2: return std::exp2(x);
    case Exp10: return std::pow(10.0, x);
    case Expm1: return std::expm1(x);
    case Log: return std::log(x);
    case Log2: return std::log2(x);
    case Log10: return std::log10(x);
    case Log1p: return std::log1p(x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Tanh: return std::tanh(x);
    case Asinh: return std::asinh(x);
    case Acosh: return std::acosh(x);
    case Atanh: return std::atanh(x);
    case Erf: return std::erf(x);
    case Erfc: return std::erfc(x);
    case Lgamma: return logGamma(x);
    case Tgamma: return std::tgamma(x);
    case Pow: return std::pow(x, y);
    case Atan2: return std::atan2(x, y);
    case Hypot: return std::hypot(x, y);
    case Fmod: return std::fmod(x, y);
    case Remainder: return std::remainder(x, y);
    default: cannotEvaluate(opcode);
  }
}

float asFloat(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

uint64_t fusedMultiplyAdd(Type type, uint64_t a, uint64_t b, uint64_t c) {
  if (type == Type::F32) return std::bit_cast<uint32_t>(std::fma(asFloat(a), asFloat(b), asFloat(c)));
  return encodeFloat(std::fma(decodeFloat(a, type), decodeFloat(b, type), decodeFloat(c, type)), type);
}

template <typename Integer>
uint64_t integerToFloat(Integer value, Type to) {
  if (to == Type::F32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return encodeFloat(static_cast<double>(value), to);
}

uint64_t floatToInteger(uint64_t bits, Type from, Type to, bool isSigned) {
  const double x = decodeFloat(bits, from);
  const uint64_t topBit = uint64_t{1} << (bitWidth(to) - 1);
  const auto half = static_cast<double>(topBit);
  if (std::isnan(x)) return from == Type::F64 || to == Type::I64 ? topBit : 0;
  if (isSigned) return x >= half ? topBit - 1 : x <= -half ? topBit : static_cast<int64_t>(x);
  return x >= 2 * half ? allOnes(to) : x <= 0 ? 0 : static_cast<uint64_t>(x);
}

/// The result, with any bits above its type's width.
uint64_t compute(Opcode opcode, Type type, Type resultType, uint64_t a, uint64_t b, uint64_t c) {
  const uint32_t width = bitWidth(type);
  const uint64_t sign = uint64_t{1} << (width - 1);
  const int64_t x = signExtend(a, type);
  const int64_t y = signExtend(b, type);
  switch (opcode) {
    case Add:
    case PtrAdd: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case SMulHigh: return static_cast<__int128_t>(x) * y >> width;
    case UMulHigh: return static_cast<__uint128_t>(a) * b >> width;
    case SMin: return std::min(x, y);
    case SMax: return std::max(x, y);
    case UMin: return std::min(a, b);
    case UMax: return std::max(a, b);
    case SDiv: return y == 0 ? UINT64_MAX : y == -1 ? -a : x / y;
    case UDiv: return b == 0 ? UINT64_MAX : a / b;
    case SRem: return y == 0 ? -1 : y == -1 ? 0 : x % y;
    case URem: return b == 0 ? UINT64_MAX : a % b;
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Shl: return b < width ? a << b : 0;
    case LShr: return b < width ? a >> b : 0;
    case AShr: return x >> std::min<uint64_t>(b, 63);
    case PopCount: return std::popcount(a);
    case LeadingZeros: return width - std::bit_width(a);
    case TrailingZeros: return std::min<uint32_t>(std::countr_zero(a), width);
    case BitReverse: return reverseBits(a, width);
    case Eq: return a == b;
    case Ne: return a != b;
    case SLt: return x < y;
    case SLe: return x <= y;
    case ULt: return a < b;
    case ULe: return a <= b;
    case FEq: return decodeFloat(a, type) == decodeFloat(b, type);
    case FNe: return decodeFloat(a, type) != decodeFloat(b, type);
    case FLt: return decodeFloat(a, type) < decodeFloat(b, type);
    case FLe: return decodeFloat(a, type) <= decodeFloat(b, type);
    case Select: return a != 0 ? b : c;
    case Fma: return fusedMultiplyAdd(type, a, b, c);
    case CopySign: return (a & ~sign) | (b & sign);
    case FNeg: return a ^ sign;
    case FAbs: return a & ~sign;
    case Trunc:
    case ZExt:
    case Bitcast: return a;
    case SExt: return x;
    case SToF: return integerToFloat(x, resultType);
    case UToF: return integerToFloat(a, resultType);
    case FToS: return floatToInteger(a, type, resultType, true);
    case FToU: return floatToInteger(a, type, resultType, false);
    default: return encodeFloat(real(opcode, decodeFloat(a, type), decodeFloat(b, type)), resultType);
  }
}

}  // namespace

uint64_t evaluate(Opcode opcode, Type operandType, Type resultType, uint64_t a, uint64_t b, uint64_t c) {
  return compute(opcode, operandType, resultType, a, b, c) & allOnes(resultType);
}

uint64_t evaluateAtomic(Opcode opcode, Type type, uint64_t old, uint64_t a, uint64_t b) {
  const auto combine = [&](Opcode arithmetic) { return evaluate(arithmetic, type, type, old, a); };
  switch (opcode) {
    case AtomicAdd: return combine(Add);
    case AtomicAnd: return combine(And);
    case AtomicOr: return combine(Or);
    case AtomicXor: return combine(Xor);
    case AtomicSMin: return combine(SMin);
    case AtomicSMax: return combine(SMax);
    case AtomicUMin: return combine(UMin);
    case AtomicUMax: return combine(UMax);
    case AtomicFAdd: return combine(FAdd);
    case AtomicInc: return old >= a ? 0 : old + 1;
    case AtomicDec: return old == 0 || old > a ? a : old - 1;
    case AtomicExchange: return a;
    case AtomicCas: return old == a ? b : old;
    default: cannotEvaluate(opcode);
  }
}

}  // namespace rewarp::ir
