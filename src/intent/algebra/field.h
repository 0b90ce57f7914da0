#pragma once

#include <cstdint>

namespace rewarp::intent {

/// Arithmetic modulo a prime below 2^63.
template <uint64_t kPrime>
struct Field {
  static constexpr uint64_t kModulus = kPrime;

  static uint64_t add(uint64_t a, uint64_t b) { return a + b >= kPrime ? a + b - kPrime : a + b; }
  static uint64_t negate(uint64_t a) { return a == 0 ? 0 : kPrime - a; }
  static uint64_t multiply(uint64_t a, uint64_t b) {
    return __extension__ static_cast<unsigned __int128>(a) * b % kPrime;
  }

  static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t product = 1;
    for (; exponent != 0; exponent >>= 1, base = multiply(base, base)) {
      if ((exponent & 1) != 0) product = multiply(product, base);
    }
    return product;
  }

  static uint64_t invert(uint64_t a) { return power(a, kPrime - 2); }

  /// mantissa * 2^exponent.
  static uint64_t dyadic(int64_t mantissa, int exponent) {
    const uint64_t magnitude = (mantissa < 0 ? -static_cast<uint64_t>(mantissa) : mantissa) % kPrime;
    const uint64_t scale = exponent < 0 ? power(kPrime / 2 + 1, -exponent) : power(2, exponent);
    return multiply(mantissa < 0 ? negate(magnitude) : magnitude, scale);
  }
};

/// The first prime is twice the second, plus one. The powers of 4 in the first field then have the second as their
/// exponents, so that `exp` turns sums into products there as it does over the reals.
using Values = Field<0x36fc2a2c515db187>;
using Exponents = Field<0x1b7e151628aed8c3>;

/// Stands in for a random function of its arguments.
inline uint64_t mix(uint64_t a, uint64_t b) {
  const auto scramble = [](uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  };
  return scramble(scramble(a + 0x9e3779b97f4a7c15) + b);
}

}  // namespace rewarp::intent
