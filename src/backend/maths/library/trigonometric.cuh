#pragma once

#include "coefficients.cuh"

namespace maths {

/// An angle as `quadrant` pi / 2 + `rest`, where the rest is at most about pi / 4 in magnitude.
template <typename T>
struct Angle {
  T rest;
  int quadrant;  ///< Only its low two bits count.
};

/// Payne and Hanek's reduction. Of the bits of 2 / pi, those before a window of three words add only whole turns to the
/// product with `a`, and those after it are too small to matter.
template <typename T>
__device__ Angle<T> reduceHugeAngle(T a) {
  using C = Constants<T>;
  using Word = Bits<T>;
  constexpr int kBits = kWidth<T>, kHalf = kBits / 2;
  const auto [significand, exponent] = fieldsOf(a);
  // The window may start before the binary point, so positions count from a word of zeros there.
  const unsigned start = exponent - 2 + kBits, shift = start % kBits;
  // Passing over every earlier word gives the loop a length that no compiler unrolls, so the table appears once.
  Word w0 = 0, w1 = 0, w2 = 0, w3 = 0;
  for (unsigned i = 0; i < start / kBits + 3; ++i) w0 = w1, w1 = w2, w2 = w3, w3 = C::wordOfTwoOverPi(i);
  const auto window = [shift](Word high, Word low) { return high << shift | low >> 1 >> (kBits - 1 - shift); };
  w0 = window(w0, w1), w1 = window(w1, w2), w2 = window(w2, w3);

  const Word carried = __rewarp_umul_high(significand, w2), middle = significand * w1 + carried;
  const Word top = significand * w0 + __rewarp_umul_high(significand, w1) + Word(middle < carried);

  // Below the quadrant is a signed fraction. Each half of a word of it converts exactly.
  const Word high = top << 2 | middle >> (kBits - 2), low = middle << 2;
  constexpr Word kLowHalf = (Word(1) << kHalf) - 1;
  constexpr T kStep = 1 / T(Word(1) << kHalf);
  const int signedHalf = int(high >> (kBits - 32)) >> (32 - kHalf);
  Pair<T> fraction = orderedSum(T(signedHalf) * kStep, T(unsigned(high & kLowHalf)) * (kStep * kStep));
  fraction = fraction + T(unsigned(low >> kHalf)) * (kStep * kStep * kStep);
  fraction.low += T(unsigned(low & kLowHalf)) * (kStep * kStep * kStep * kStep);

  const Pair<T> rest = fraction * Pair<T>{C::kHalfPi, C::kHalfPiLow};
  return {select(a < kInfinity<T>, rest.high + rest.low, kNan<T>), int(top >> (kBits - 2)) + int(signedHalf < 0)};
}

/// For a magnitude. Cody and Waite's reduction serves while the products with the leading parts of pi / 2 are exact.
template <typename T>
__device__ Angle<T> reduceAngle(T a) {
  using C = Constants<T>;
  constexpr T kLimit = kHasFma ? (kIsFloat<T> ? 0x1p17 : 0x1p31) : (kIsFloat<T> ? 0x1p12 : 0x1p20);
  if (a >= kLimit) return reduceHugeAngle(a);
  const auto [k, quadrant] = roundProduct(a, C::kTwoOverPi);
  if constexpr (kHasFma) {
    return {mulAdd(k, -C::kHalfPiLowest, mulAdd(k, -C::kHalfPiLow, mulAdd(k, -C::kHalfPi, a))), quadrant};
  } else {
    const Pair<T> rest = orderedSum(a - k * C::kHalfPiPart0 - k * C::kHalfPiPart1, k * -C::kHalfPiPart2);
    return {rest.high + (rest.low - k * C::kHalfPiPart3), quadrant};
  }
}

template <typename T>
__device__ T sineOf(Angle<T> angle) {
  const T r = angle.rest, z = r * r;
  const T sine = mulAdd(r * z, sinSeries(z), r), cosine = mulAdd(z, cosSeries(z), T(1));
  const T value = select((angle.quadrant & 1) != 0, cosine, sine);
  return select((angle.quadrant & 2) != 0, -value, value);
}

template <typename T>
__device__ T sin(T x) {
  const T value = sineOf(reduceAngle(abs(x)));
  return select(hasSignBit(x), -value, value);
}

template <typename T>
__device__ T cos(T x) {
  const auto [rest, quadrant] = reduceAngle(abs(x));
  return sineOf<T>({rest, quadrant + 1});
}

template <typename T>
__device__ T tan(T x) {
  const auto [r, quadrant] = reduceAngle(abs(x));
  const T z = r * r, tangent = mulAdd(r * z, tanSeries(z), r);
  const T value = select((quadrant & 1) != 0, -1 / tangent, tangent);
  return select(hasSignBit(x), -value, value);
}

}  // namespace maths
