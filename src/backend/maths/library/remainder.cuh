#pragma once

#include "real.cuh"

namespace maths {

template <typename T>
struct Division {
  T rest;
  bool isOdd;  ///< The quotient.
};

/// Long division of magnitudes, by as many bits at a step as a word has beyond a significand.
template <typename T>
__device__ Division<T> divide(T a, T b) {
  const bool isDefined = (a < kInfinity<T>)&(b > 0);
  if (!isDefined | (a < b)) return {select(isDefined, a, kNan<T>), false};
  const Fields<T> dividend = fieldsOf(a), divisor = fieldsOf(b);
  Bits<T> rest = dividend.significand, quotient = 0;
  int bitsLeft = dividend.exponent - divisor.exponent;
  do {
    const int step = atMost(bitsLeft, kWidth<T> - kFractionBits<T> - 1);
    rest <<= step;
    quotient = rest / divisor.significand;
    rest -= quotient * divisor.significand;
    bitsLeft -= step;
  } while (bitsLeft > 0);
  return {valueOf<T>({T(rest), divisor.exponent}), (quotient & 1) != 0};
}

template <typename T>
__device__ T fmod(T x, T y) {
  return copySign(divide(abs(x), abs(y)).rest, x);
}

template <typename T>
__device__ T remainder(T x, T y) {
  const auto [rest, isOdd] = divide(abs(x), abs(y));
  const T lacking = abs(y) - rest;
  const T nearest = select((rest > lacking) | ((rest == lacking) & isOdd), -lacking, rest);
  return select(hasSignBit(x), -nearest, nearest);
}

}  // namespace maths
