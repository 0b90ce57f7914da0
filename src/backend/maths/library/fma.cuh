#pragma once

#include "real.cuh"

namespace maths {

/// An integer of 128 bits.
struct Wide {
  Bits<double> high, low;
};

/// The last bit is sticky: it is set if any bit that is shifted out was.
__device__ inline Bits<double> shiftRight(Bits<double> x, int count) {
  count = atMost(count, 63);
  return x >> count | Bits<double>(x << 1 << (63 - count) != 0);
}

__device__ inline Wide shiftRight(Wide x, int count) {
  if (count >= 64) return {0, shiftRight(x.high, count - 64) | Bits<double>(x.low != 0)};
  return {x.high >> count, x.high << 1 << (63 - count) | shiftRight(x.low, count)};
}

__device__ inline Wide negateIf(bool condition, Wide x) {
  return {select(condition, ~x.high + Bits<double>(x.low == 0), x.high), select(condition, -x.low, x.low)};
}

/// Puts the leading bit of a nonzero number at bit 62.
__device__ inline Fields<double> normalize(Fields<double> x) {
  const int shift = int(__rewarp_clz(x.significand)) - 1;
  return {x.significand << shift, x.exponent - shift};
}

/// The nearest double to a positive integer below 2^127, times 2^`exponent`.
__device__ inline double roundWide(Wide x, int exponent) {
  const int dropped = select(x.high != 0, 65 - int(__rewarp_clz(x.high)), int(x.low >> 63));
  const Fields<double> top = normalize({shiftRight(x, dropped).low, exponent + dropped});
  const int biased = top.exponent + 62 + kBias<double>;
  const Bits<double> bits = shiftRight(top.significand, atLeast(1 - biased, 0));
  const Bits<double> rounded = (bits + 0x1ff + (bits >> 10 & 1)) >> 10;
  // The leading bit adds one to the exponent's field, and so does a carry out of the rounding.
  const double value = fromBits<double>((Bits<double>(atLeast(biased - 1, 0)) << kFractionBits<double>)+rounded);
  return select(biased > 2 * kBias<double>, kInfinity<double>, value);
}

__device__ inline double fmaInIntegers(double x, double y, double z) {
  constexpr double kInf = kInfinity<double>;
  const bool hasOrdinaryFactors = (abs(x) < kInf) & (abs(y) < kInf) & (x != 0) & (y != 0);
  if (!hasOrdinaryFactors | (z == 0) | !(abs(z) < kInf)) {
    return select(hasOrdinaryFactors, select(z == 0, x * y, z), x * y + z);
  }

  // Both terms lie between 2^124 and 2^126 and end in 20 zeros, so one that loses bits is too small to cancel the
  // other.
  const Fields<double> a = normalize(fieldsOf(x)), b = normalize(fieldsOf(y)), c = normalize(fieldsOf(z));
  const int productExponent = a.exponent + b.exponent, addendExponent = c.exponent - 63;
  const int exponent = atLeast(productExponent, addendExponent);
  const Wide exact{__rewarp_umul_high(a.significand, b.significand), a.significand * b.significand};
  const Wide first = shiftRight(exact, exponent - productExponent);
  const bool isProductNegative = hasSignBit(x) != hasSignBit(y);
  const Wide second =
      negateIf(isProductNegative != hasSignBit(z), shiftRight(Wide{c.significand >> 1, 0}, exponent - addendExponent));

  const Bits<double> low = first.low + second.low;
  const Wide sum{first.high + second.high + Bits<double>(low < first.low), low};
  if ((sum.high | sum.low) == 0) return 0;
  const bool flips = sum.high >> 63 != 0;
  const double magnitude = roundWide(negateIf(flips, sum), exponent);
  return select(isProductNegative != flips, -magnitude, magnitude);
}

}  // namespace maths
