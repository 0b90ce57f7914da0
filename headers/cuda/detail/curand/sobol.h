// One dimension of a Sobol sequence, in the Gray-code order of Antonov and Saleev (1979).
#pragma once

#include "../../host_defines.h"

#define __REWARP_SOBOL(State, Word)                                                                        \
  struct State {                                                                                           \
    Word i, x, c, direction_vectors[8 * sizeof(Word)];                                                     \
  };                                                                                                       \
  using State##_t = State;                                                                                 \
                                                                                                           \
  __host__ __device__ inline Word curand(State* state) {                                                   \
    Word point = state->x;                                                                                 \
    state->x ^= state->direction_vectors[__builtin_ctzll(++state->i | ~((Word) - 1 >> 1))];                \
    return point;                                                                                          \
  }                                                                                                        \
                                                                                                           \
  __host__ __device__ inline void skipahead(Word n, State* state) {                                        \
    state->i += n, state->x = 0;                                                                           \
    for (Word gray = state->i ^ state->i >> 1; gray != 0; gray &= gray - 1) {                              \
      state->x ^= state->direction_vectors[__builtin_ctzll(gray)];                                         \
    }                                                                                                      \
  }                                                                                                        \
                                                                                                           \
  __host__ __device__ inline void curand_init(const Word* directions, Word offset, State* state) {         \
    state->i = state->c = 0;                                                                               \
    for (unsigned bit = 0; bit < 8 * sizeof(Word); ++bit) state->direction_vectors[bit] = directions[bit]; \
    skipahead(offset, state);                                                                              \
  }

__REWARP_SOBOL(curandStateSobol32, unsigned)
__REWARP_SOBOL(curandStateSobol64, unsigned long long)
#undef __REWARP_SOBOL
