// MRG32k3a, from P. L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number
// generators" (1999): the difference of two recurrences of order 3.
#pragma once

#include "jump.h"

struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateMRG32k3a_t = curandStateMRG32k3a;

namespace __rewarp {

/// The recurrence x[3] = kA0 x[0] + kA1 x[1] + kA2 x[2] modulo 2^32 - kGap, and a power of its matrix.
template <unsigned kGap, int kA0, int kA1, int kA2>
struct Recurrence {
  using Wide = unsigned long long;
  static constexpr Wide kModulus = (1ull << 32) - kGap;
  unsigned rows[3][3];

  /// 2^32 is kGap, so the upper word folds into the lower. Unlike a division, that vectorises.
  __host__ __device__ static constexpr Wide fold(Wide x) { return (x >> 32) * kGap + unsigned(x); }

  __host__ __device__ static constexpr unsigned reduce(Wide x) {
    x = fold(fold(x));
    return x < kModulus ? x : x - kModulus;
  }

  __host__ __device__ static constexpr unsigned dot(const unsigned (&row)[3], Wide x, Wide y, Wide z) {
    return reduce(fold(row[0] * x) + fold(row[1] * y) + fold(row[2] * z));
  }

  __host__ __device__ static constexpr Recurrence step() {
    return {{{0, 1, 0}, {0, 0, 1}, {(kModulus + kA0) % kModulus, kA1, kA2}}};
  }

  __host__ __device__ static unsigned next(unsigned (&x)[3]) {
    unsigned newest = reduce(Wide(-kA0) * (kModulus - x[0]) + Wide(kA1) * x[1] + Wide(kA2) * x[2]);
    x[0] = x[1], x[1] = x[2];
    return x[2] = newest;
  }

  __host__ __device__ constexpr Recurrence operator*(const Recurrence& b) const {
    Recurrence product = {};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) product.rows[i][j] = dot(rows[i], b.rows[0][j], b.rows[1][j], b.rows[2][j]);
    }
    return product;
  }

  __host__ __device__ void apply(unsigned* state) const {
    Wide x = state[0], y = state[1], z = state[2];
    state[0] = dot(rows[0], x, y, z), state[1] = dot(rows[1], x, y, z), state[2] = dot(rows[2], x, y, z);
  }
};

using FirstRecurrence = Recurrence<209, -810728, 1403580, 0>;
using SecondRecurrence = Recurrence<22853, -1370589, 0, 527612>;

/// From 1 to the first modulus.
__host__ __device__ inline unsigned nextDifference(curandStateMRG32k3a* state) {
  unsigned first = FirstRecurrence::next(state->s1), second = SecondRecurrence::next(state->s2);
  return first - second + (first <= second ? unsigned(FirstRecurrence::kModulus) : 0);
}

template <int kLog2Unit>
__host__ __device__ void jumpBoth(unsigned long long units, curandStateMRG32k3a* state) {
  jump<FirstRecurrence, kLog2Unit, 1>(units, state->s1);
  jump<SecondRecurrence, kLog2Unit, 1>(units, state->s2);
}

}  // namespace __rewarp

/// The factor stretches the differences over all 32 bits.
__host__ __device__ inline unsigned curand(curandStateMRG32k3a* state) {
  return unsigned(__rewarp::nextDifference(state) * 1.000000048662);
}

// These are templates so that only a file that calls them computes their tables.

template <int kLog2Unit = 0>
__host__ __device__ void skipahead(unsigned long long n, curandStateMRG32k3a* state) {
  __rewarp::jumpBoth<kLog2Unit>(n, state);
}

template <int kLog2Unit = 76>
__host__ __device__ void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a* state) {
  __rewarp::jumpBoth<kLog2Unit>(n, state);
}

template <int kLog2Unit = 127>
__host__ __device__ void skipahead_sequence(unsigned long long n, curandStateMRG32k3a* state) {
  __rewarp::jumpBoth<kLog2Unit>(n, state);
}

template <int kLog2Subsequence = 76, int kLog2Offset = 0>
__host__ __device__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                     curandStateMRG32k3a* state) {
  unsigned long long low = 12345, high = 12345;
  if (seed != 0) low *= unsigned(seed) ^ 0x55555555u, high *= unsigned(seed >> 32) ^ 0xaaaaaaaau;
  using First = __rewarp::FirstRecurrence;
  using Second = __rewarp::SecondRecurrence;
  curandStateMRG32k3a fresh = {{First::reduce(low), First::reduce(high), First::reduce(low)},
                               {Second::reduce(high), Second::reduce(low), Second::reduce(high)}};
  skipahead_subsequence<kLog2Subsequence>(subsequence, &fresh);
  skipahead<kLog2Offset>(offset, &fresh);
  *state = fresh;
}
