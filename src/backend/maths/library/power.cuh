#pragma once

#include "exponential.cuh"
#include "logarithm.cuh"

namespace maths {

template <typename T>
__device__ T pow(T x, T y) {
  const T base = abs(x);
  Pair<T> logarithm = preciseLog(base);
  logarithm.high = withLogEdges(base, logarithm.high);
  const T magnitude = select((y == 0) | (base == 1), T(1), valueOf(scaledExp(logarithm * y)));
  const T ofWholePower = select(isWhole(y * T(0.5)), magnitude, copySign(magnitude, x));
  return select(isWhole(y), ofWholePower, select((x < 0) & (base < kInfinity<T>), kNan<T>, magnitude));
}

}  // namespace maths
