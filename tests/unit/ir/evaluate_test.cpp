#include "ir/evaluate.h"

#include <gtest/gtest.h>

#include <cmath>

namespace rewarp::ir {
namespace {

using enum Opcode;
using enum Type;

uint64_t f32(double value) { return encodeFloat(value, F32); }
uint64_t f64(double value) { return encodeFloat(value, F64); }

TEST(Evaluate, GivesTheGpusAnswerAtTheEdges) {
  constexpr uint64_t kTop = uint64_t{1} << 63;
  const struct {
    Opcode opcode;
    Type from;
    Type to;
    uint64_t a, b, c;
    uint64_t expected;
  } cases[] = {
      {Add, I8, I8, 255, 2, 0, 1},
      {SMulHigh, I64, I64, UINT64_MAX, 2, 0, UINT64_MAX},
      {UMulHigh, I32, I32, 0xffffffff, 0xffffffff, 0, 0xfffffffe},
      {SMin, I16, I16, 0x8000, 1, 0, 0x8000},
      {SDiv, I32, I32, 7, 0, 0, 0xffffffff},
      {SDiv, I64, I64, kTop, UINT64_MAX, 0, kTop},
      {SDiv, I8, I8, 0xf9, 2, 0, 0xfd},
      {SRem, I64, I64, kTop, UINT64_MAX, 0, 0},
      {URem, I16, I16, 7, 0, 0, 0xffff},
      {Shl, I32, I32, 1, 32, 0, 0},
      {LShr, I64, I64, kTop, 64, 0, 0},
      {AShr, I32, I32, 0x80000000, 0xffffffff, 0, 0xffffffff},
      {LeadingZeros, I16, I16, 0, 0, 0, 16},
      {TrailingZeros, I32, I32, 0, 0, 0, 32},
      {BitReverse, I8, I8, 3, 0, 0, 0xc0},
      {SExt, I1, I16, 1, 0, 0, 0xffff},
      {FNe, F32, I1, f32(NAN), f32(NAN), 0, 1},
      {FLe, F32, I1, f32(NAN), f32(1), 0, 0},
      {FMin, F32, F32, f32(0), f32(-0.0), 0, f32(-0.0)},
      {FMax, F32, F32, f32(-0.0), f32(0), 0, f32(0)},
      {FMax, F64, F64, f64(NAN), f64(-3), 0, f64(-3)},
      {FMin, F64, F64, f64(3), f64(NAN), 0, f64(3)},
      // Rounding this to double first would land on a tie, and go the other way.
      {Fma, F32, F32, f32(1 + 0x1p-12), f32(1 + 0x1p-12), f32(0x1p-60), f32(1 + 0x1p-11 + 0x1p-23)},
      {FAdd, F16, F16, 0x3c00, 0x1000, 0, 0x3c00},
      {FNeg, BF16, BF16, 0x7fc1, 0, 0, 0xffc1},
      {Rint, F32, F32, f32(2.5), 0, 0, f32(2)},
      {Round, F32, F32, f32(-2.5), 0, 0, f32(-3)},
      {Exp10, F64, F64, f64(3), 0, 0, f64(1000)},
      {UToF, I64, F32, (uint64_t{1} << 60) + (uint64_t{1} << 36) + 1, 0, 0, f32(0x1p60 + 0x1p37)},
      {FToS, F32, I32, f32(3e9), 0, 0, 0x7fffffff},
      {FToS, F32, I32, f32(-1.9), 0, 0, 0xffffffff},
      {FToS, F32, I32, f32(NAN), 0, 0, 0},
      {FToS, F64, I32, f64(NAN), 0, 0, 0x80000000},
      {FToS, F64, I64, f64(-1e30), 0, 0, kTop},
      {FToU, F32, I32, f32(-1), 0, 0, 0},
      {FToU, F32, I64, f32(1e30), 0, 0, UINT64_MAX},
  };
  for (const auto& [opcode, from, to, a, b, c, expected] : cases) {
    EXPECT_EQ(evaluate(opcode, from, to, a, b, c), expected) << nameOf(opcode) << " of " << a << " and " << b;
  }
}

TEST(Evaluate, AtomicsWrapAndCompare) {
  EXPECT_EQ(evaluateAtomic(AtomicInc, I32, 2, 3), 3);
  EXPECT_EQ(evaluateAtomic(AtomicInc, I32, 3, 3), 0);
  EXPECT_EQ(evaluateAtomic(AtomicDec, I32, 0, 3), 3);
  EXPECT_EQ(evaluateAtomic(AtomicDec, I32, 9, 3), 3);
  EXPECT_EQ(evaluateAtomic(AtomicCas, I32, 1, 1, 5), 5);
  EXPECT_EQ(evaluateAtomic(AtomicCas, I32, 2, 1, 5), 2);
  EXPECT_EQ(evaluateAtomic(AtomicSMax, I32, 0xffffffff, 1), 1);
}

}  // namespace
}  // namespace rewarp::ir
