#include <cmath>

#include "frontend/ptx/rounding.h"
#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using Operands = std::span<const Value>;

/// Applies `function` to each lane, between what .ftz, .sat and .relu do.
void compute(Instruction& in, size_t count, llvm::function_ref<Value(Operands)> function) {
  const Type type = in.type();
  if (!type.isFloat()) in.refuse();
  const bool flushes = in.take("ftz");
  const Clamp clamp = takeClamp(in);
  in.mapLanes(type, count, [&](Operands given) {
    std::vector<Value> operands;
    for (const Value operand : given) operands.push_back(flushes ? flushSubnormal(operand) : operand);
    const Value result = function(operands);
    return clamp(flushes ? flushSubnormal(result) : result);
  });
}

/// An approximate form may be exact, and is.
template <size_t kCount, Value (*kFunction)(Operands, Rounding)>
void rounded(Instruction& in) {
  const Rounding mode = in.choose({"approx", "full"}) ? Rounding::Nearest : takeRounding(in);
  compute(in, kCount, [&](Operands x) { return kFunction(x, mode); });
}

Value sum(Operands x, Rounding mode) { return add(x[0], x[1], mode); }
Value difference(Operands x, Rounding mode) { return mode == Rounding::Nearest ? x[0] - x[1] : add(x[0], -x[1], mode); }
Value product(Operands x, Rounding mode) { return multiply(x[0], x[1], mode); }
Value fused(Operands x, Rounding mode) { return multiplyAdd(x[0], x[1], x[2], mode); }
Value quotient(Operands x, Rounding mode) { return divide(x[0], x[1], mode); }
Value reciprocal(Operands x, Rounding mode) { return divide(x[0].like(1), x[0], mode); }
Value root(Operands x, Rounding mode) { return squareRoot(x[0], mode); }

template <Opcode kOpcode>
void approximate(Instruction& in) {
  in.require({"approx"});
  compute(in, 1, [](Operands x) { return x[0].like(apply(kOpcode, x[0].type.width == 16 ? x[0].to(kF32) : x[0])); });
}

void extreme(Instruction& in) {
  const bool keepsNan = in.take("NaN");
  const bool ofMagnitudes = in.take("xorsign") && in.take("abs");
  compute(in, 2, [&](Operands x) {
    const Value a = ofMagnitudes ? abs(x[0]) : x[0];
    const Value b = ofMagnitudes ? abs(x[1]) : x[1];
    Value result = in.opcode() == "min" ? min(a, b) : max(a, b);
    if (ofMagnitudes) result = apply(Opcode::CopySign, result, (x[0].bits() ^ x[1].bits()).as(a.type));
    if (!keepsNan) return result;
    const Value nan = in.code.constant(a.type, UINT64_MAX >> (65 - a.type.width));
    return select(isNan(a), nan, select(isNan(b), nan, result));
  });
}

void classify(Instruction& in) {
  const Value a = abs(in.read(1, in.type({kF32, kF64})));
  const Value isFinite = a < INFINITY;
  const Value isNonzero = a != 0;
  const Value isSubnormal = isNonzero & (a < leastNormal(a));
  // PTX counts zero as normal.
  const Value classes[] = {isFinite, a == INFINITY, !isNan(a), isNan(a), isFinite & !isSubnormal, isSubnormal};
  in.write(0, classes[in.require({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})]);
}

constexpr Semantics kTable[] = {
    {"add", rounded<2, sum>},
    {"sub", rounded<2, difference>},
    {"mul", rounded<2, product>},
    {"fma", rounded<3, fused>},
    {"mad", rounded<3, fused>},
    {"div", rounded<2, quotient>},
    {"rcp", rounded<1, reciprocal>},
    {"sqrt", rounded<1, root>},
    {"rsqrt", approximate<Opcode::Rsqrt>},
    {"sin", approximate<Opcode::Sin>},
    {"cos", approximate<Opcode::Cos>},
    {"lg2", approximate<Opcode::Log2>},
    {"ex2", approximate<Opcode::Exp2>},
    {"tanh", approximate<Opcode::Tanh>},
    {"abs", [](Instruction& in) { compute(in, 1, [](Operands x) { return abs(x[0]); }); }},
    {"neg", [](Instruction& in) { compute(in, 1, [](Operands x) { return -x[0]; }); }},
    {"copysign",
     [](Instruction& in) { compute(in, 2, [](Operands x) { return apply(Opcode::CopySign, x[1], x[0]); }); }},
    {"min", extreme},
    {"max", extreme},
    {"testp", classify}};

}  // namespace

SemanticsTable floatInstructions() { return kTable; }

}  // namespace rewarp::ptx
