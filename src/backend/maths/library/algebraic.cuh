#pragma once

#include "coefficients.cuh"

namespace maths {

template <typename T>
__device__ T rsqrt(T x) {
  return 1 / sqrt(x);
}

template <typename T>
__device__ T cbrt(T x) {
  const T a = abs(x);
  const auto [m, exponent] = decompose(a);
  constexpr int kOffset = 400;  // Makes every exponent positive, so that its third rounds down.
  const int third = int(unsigned(exponent + 3 * kOffset) / 3) - kOffset, left = exponent - 3 * third;
  const T cube = m * powerOfTwo<T>(left);
  T root = cbrtEstimate(m) * select(left == 0, T(1), select(left == 1, T(1.259921049894873), T(1.5874010519682)));
  // Each of Newton's steps doubles the estimate's 15 bits.
  for (int step = 0; step < (kIsFloat<T> ? 1 : 2); ++step) root = mulAdd(cube / (root * root) - root, T(1) / 3, root);
  return select((a > 0) & (a < kInfinity<T>), copySign(root * powerOfTwo<T>(third), x), x);
}

template <typename T>
__device__ T hypot(T x, T y) {
  const T a = abs(x), b = abs(y), large = select(a > b, a, b), small = select(a > b, b, a);
  // Scaling keeps the larger square normal.
  constexpr T kLimit = kIsFloat<T> ? 0x1p50 : 0x1p400, kFactor = kIsFloat<T> ? 0x1p90 : 0x1p600;
  const T scale = select(large > kLimit, 1 / kFactor, select(large < 1 / kLimit, kFactor, T(1)));
  const T inverse = select(large > kLimit, kFactor, select(large < 1 / kLimit, 1 / kFactor, T(1)));
  const T p = large * scale, q = small * scale;
  return select((a == kInfinity<T>) | (b == kInfinity<T>), kInfinity<T>, sqrt(mulAdd(p, p, q * q)) * inverse);
}

}  // namespace maths
