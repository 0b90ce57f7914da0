#pragma once

#include <detail/bits.h>

/// The fields of float and double, and the few ops that the functions are made of.
namespace maths {

constexpr bool kHasFma = HAS_FMA;

using __rewarp::Format;

template <typename T>
using Bits = typename Format<T>::Bits;

template <typename T>
constexpr bool kIsFloat = sizeof(T) == 4;
template <typename T>
constexpr int kWidth = 8 * sizeof(T);
template <typename T>
constexpr int kFractionBits = Format<T>::kFractionBits;
template <typename T>
constexpr int kBias = Format<T>::kBias;
/// The bit that a normal number's significand has above its fraction.
template <typename T>
constexpr Bits<T> kImplicitBit = Bits<T>(1) << kFractionBits<T>;
template <typename T>
constexpr T kInfinity = __builtin_inff();
template <typename T>
constexpr T kNan = __builtin_nanf("");

template <typename T>
__device__ Bits<T> toBits(T x) {
  return __builtin_bit_cast(Bits<T>, x);
}

template <typename T>
__device__ T fromBits(Bits<T> bits) {
  return __builtin_bit_cast(T, bits);
}

template <typename T>
__device__ T abs(T x) {
  return __rewarp_fabs(x);
}

template <typename T>
__device__ T sqrt(T x) {
  return __rewarp_sqrt(x);
}

template <typename T>
__device__ T copySign(T magnitude, T sign) {
  return __rewarp_copysign(magnitude, sign);
}

template <typename T>
__device__ bool hasSignBit(T x) {
  return toBits(x) >> (kWidth<T> - 1) != 0;
}

template <typename T>
__device__ bool isWhole(T x) {
  return __rewarp_floor(x) == x;
}

/// Both values are computed first, so that no branch is left however many ops they take.
template <typename T>
__device__ T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

/// An entry of a table that takes no memory.
template <typename T, typename... Later>
__device__ T pick(unsigned index, T first, Later... later) {
  T entry = first;
  unsigned position = 0;
  ((entry = select(index == ++position, T(later), entry)), ...);
  return entry;
}

/// These two keep a NaN.
template <typename T>
__device__ T atMost(T x, T limit) {
  return select(x > limit, limit, x);
}

template <typename T>
__device__ T atLeast(T x, T limit) {
  return select(x < limit, limit, x);
}

/// Rounds once or twice, as the target has it.
template <typename T>
__device__ T mulAdd(T a, T b, T c) {
  if constexpr (kHasFma) {
    return __rewarp_fma(a, b, c);
  } else {
    return a * b + c;
  }
}

/// The coefficients start at the lowest power.
template <typename T, typename... Higher>
__device__ T polynomial(T x, T lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
    return mulAdd(polynomial(x, higher...), x, lowest);
  }
}

template <typename T>
struct Whole {
  T real;
  int integer;
};

/// A whole number nearest to x y, which is below 2^22 for float and 2^31 for double. A sum so large that it has no
/// fraction does the rounding, and holds the integer in its low bits.
template <typename T>
__device__ Whole<T> roundProduct(T x, T y) {
  constexpr T kRounder = T(1.5) * kImplicitBit<T>;
  const T sum = mulAdd(x, y, kRounder);
  return {sum - kRounder, int(unsigned(toBits(sum)) - unsigned(toBits(kRounder)))};
}

/// For the exponent of a normal number.
template <typename T>
__device__ T powerOfTwo(int exponent) {
  return fromBits<T>(Bits<T>(unsigned(exponent) + kBias<T>) << kFractionBits<T>);
}

template <typename T>
struct Scaled {
  T significand;
  int exponent;
};

/// Takes two steps, so that the result may overflow or be subnormal, and is rounded once.
template <typename T>
__device__ T valueOf(Scaled<T> x) {
  const int half = x.exponent >> 1;
  return x.significand * powerOfTwo<T>(half) * powerOfTwo<T>(x.exponent - half);
}

/// Gives a positive normal number a significand between sqrt(1/2) and sqrt(2).
template <typename T>
__device__ Scaled<T> decomposeNormal(T x) {
  const Bits<T> lowest = toBits(T(0.70710678118654752));
  const Bits<T> above = toBits(x) - lowest;
  constexpr int kDropped = kWidth<T> - 32;
  return {fromBits<T>((above & (kImplicitBit<T> - 1)) + lowest),
          int(above >> kDropped) >> (kFractionBits<T> - kDropped)};
}

/// The same for a subnormal number too.
template <typename T>
__device__ Scaled<T> decompose(T x) {
  const bool isSubnormal = x < powerOfTwo<T>(1 - kBias<T>);
  const Scaled<T> parts = decomposeNormal(select(isSubnormal, x * T(kImplicitBit<T>), x));
  return {parts.significand, parts.exponent - select(isSubnormal, kFractionBits<T>, 0)};
}

/// The magnitude of a finite number is `significand` times 2^`exponent`.
template <typename T>
struct Fields {
  Bits<T> significand;
  int exponent;
};

template <typename T>
__device__ Fields<T> fieldsOf(T x) {
  const Bits<T> bits = toBits(abs(x));
  const int biased = atLeast(int(bits >> kFractionBits<T>), 1);
  return {bits - (Bits<T>(biased - 1) << kFractionBits<T>), biased - kBias<T> - kFractionBits<T>};
}

}  // namespace maths
