// Philox4x32-10, from J. Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011): a keyed bijection of a
// 128-bit counter, whose upper half is the subsequence.
#pragma once

#include "../../vector_types.h"

struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;  ///< Which word of the output comes next.
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;

__host__ __device__ inline uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
  for (int round = 0; round < 10; ++round, key.x += 0x9e3779b9, key.y += 0xbb67ae85) {
    unsigned long long a = 0xd2511f53ull * counter.x, b = 0xcd9e8d57ull * counter.z;
    counter = {unsigned(b >> 32) ^ counter.y ^ key.x, unsigned(b), unsigned(a >> 32) ^ counter.w ^ key.y, unsigned(a)};
  }
  return counter;
}

namespace __rewarp {

__host__ __device__ inline void addToCounter(curandStatePhilox4_32_10* state, unsigned long long high,
                                             unsigned long long low) {
  uint4& counter = state->ctr;
  unsigned long long lowSum = low + (counter.y * (1ull << 32) + counter.x);
  unsigned long long highSum = high + (counter.w * (1ull << 32) + counter.z) + (lowSum < low);
  counter = {unsigned(lowSum), unsigned(lowSum >> 32), unsigned(highSum), unsigned(highSum >> 32)};
  state->output = curand_Philox4x32_10(counter, state->key);
}

__host__ __device__ inline unsigned pick(unsigned i, unsigned a, unsigned b, unsigned c, unsigned d) {
  return i < 2 ? (i == 0 ? a : b) : (i == 2 ? c : d);
}

}  // namespace __rewarp

__host__ __device__ inline unsigned curand(curandStatePhilox4_32_10* state) {
  uint4 words = state->output;
  unsigned word = __rewarp::pick(state->STATE, words.x, words.y, words.z, words.w);
  state->STATE = (state->STATE + 1) % 4;
  if (state->STATE == 0) __rewarp::addToCounter(state, 0, 1);
  return word;
}

__host__ __device__ inline uint4 curand4(curandStatePhilox4_32_10* state) {
  using __rewarp::pick;
  uint4 a = state->output;
  __rewarp::addToCounter(state, 0, 1);
  uint4 b = state->output;
  unsigned i = state->STATE;
  return {pick(i, a.x, a.y, a.z, a.w), pick(i, a.y, a.z, a.w, b.x), pick(i, a.z, a.w, b.x, b.y),
          pick(i, a.w, b.x, b.y, b.z)};
}

__host__ __device__ inline void skipahead(unsigned long long n, curandStatePhilox4_32_10* state) {
  unsigned word = state->STATE + n % 4;
  state->STATE = word % 4;
  __rewarp::addToCounter(state, 0, n / 4 + word / 4);
}

__host__ __device__ inline void skipahead_sequence(unsigned long long n, curandStatePhilox4_32_10* state) {
  __rewarp::addToCounter(state, n, 0);
}

__host__ __device__ inline void curand_init(unsigned long long seed, unsigned long long subsequence,
                                            unsigned long long offset, curandStatePhilox4_32_10* state) {
  curandStatePhilox4_32_10 fresh = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}, unsigned(offset % 4)};
  __rewarp::addToCounter(&fresh, subsequence, offset / 4);
  *state = fresh;
}
