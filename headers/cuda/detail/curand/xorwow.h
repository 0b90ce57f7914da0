// XORWOW, from G. Marsaglia, "Xorshift RNGs" (2003): a 160-bit xorshift generator, added to a counter.
#pragma once

#include "jump.h"

struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateXORWOW_t = curandStateXORWOW;
using curandState_t = curandStateXORWOW;
using curandState = curandStateXORWOW;

namespace __rewarp {

constexpr unsigned kXorwowIncrement = 362437;

__host__ __device__ inline void xorshift(unsigned (&v)[5]) {
  unsigned t = v[0] ^ v[0] >> 2;
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
  v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

/// n steps, as x^n modulo the characteristic polynomial of one step (Haramoto et al., "Efficient jump ahead for
/// F2-linear random number generators", 2008). That takes 20 bytes, where the matrix takes 3200.
struct XorshiftJump {
  unsigned long long words[3];

  __host__ __device__ static constexpr XorshiftJump step() { return {{2, 0, 0}}; }

  __host__ __device__ constexpr XorshiftJump operator*(const XorshiftJump& other) const {
    unsigned long long low = 0, middle = 0, high = 0;
    for (int i = 159; i >= 0; --i) {
      high = high << 1 | middle >> 63, middle = middle << 1 | low >> 63, low <<= 1;
      // The Berlekamp-Massey algorithm finds this polynomial in any one bit of the outputs.
      if (high >> 32) high ^= 0x100000f0e, middle ^= 0x0f3c003500062121, low ^= 0x0861003000060001;
      if (words[i / 64] >> i % 64 & 1) high ^= other.words[2], middle ^= other.words[1], low ^= other.words[0];
    }
    return {{low, middle, high}};
  }

  __host__ __device__ void apply(curandStateXORWOW* state) const {
    unsigned v[5] = {state->v[0], state->v[1], state->v[2], state->v[3], state->v[4]}, sum[5] = {};
    for (int part = 0; part < 5; ++part) {
      unsigned terms = words[part / 2] >> part % 2 * 32;
      for (int i = 0; i < 32; ++i, terms >>= 1, xorshift(v)) {
        unsigned mask = -(terms & 1);
        sum[0] ^= v[0] & mask, sum[1] ^= v[1] & mask, sum[2] ^= v[2] & mask, sum[3] ^= v[3] & mask,
            sum[4] ^= v[4] & mask;
      }
    }
    state->v[0] = sum[0], state->v[1] = sum[1], state->v[2] = sum[2], state->v[3] = sum[3], state->v[4] = sum[4];
  }
};

}  // namespace __rewarp

__host__ __device__ inline unsigned curand(curandStateXORWOW* state) {
  __rewarp::xorshift(state->v);
  return state->v[4] + (state->d += __rewarp::kXorwowIncrement);
}

// These are templates so that only a file that calls them computes their tables.

template <class Jump = __rewarp::XorshiftJump>
__host__ __device__ void skipahead(unsigned long long n, curandStateXORWOW* state) {
  __rewarp::jump<Jump, 0, 1>(n, state);
  state->d += __rewarp::kXorwowIncrement * unsigned(n);
}

/// A subsequence is 2^67 steps, which leave the counter as it was.
template <class Jump = __rewarp::XorshiftJump>
__host__ __device__ void skipahead_sequence(unsigned long long n, curandStateXORWOW* state) {
  __rewarp::jump<Jump, 67, 4>(n, state);
}

template <class Jump = __rewarp::XorshiftJump>
__host__ __device__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                     curandStateXORWOW* state) {
  unsigned low = (unsigned(seed) ^ 0xaad26b49u) * 1099087573u,
           high = (unsigned(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
  curandStateXORWOW fresh = {6615241 + low + high,
                             {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence<Jump>(subsequence, &fresh);
  skipahead<Jump>(offset, &fresh);
  *state = fresh;
}
