// Barriers in shared memory, at which arriving and waiting are separate. They are PTX's mbarrier objects.
#pragma once

#include <cstdint>

#include "cuda_runtime.h"

using __mbarrier_t = uint64_t;
using __mbarrier_token_t = uint64_t;

__host__ __device__ inline uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }

#ifdef __CUDA__

__device__ inline void __mbarrier_init(__mbarrier_t* barrier, uint32_t expected) {
  asm volatile("mbarrier.init.b64 [%0], %1;" : : "l"(barrier), "r"(expected) : "memory");
}

__device__ inline void __mbarrier_inval(__mbarrier_t* barrier) {
  asm volatile("mbarrier.inval.b64 [%0];" : : "l"(barrier) : "memory");
}

#define __REWARP_ARRIVAL(name, instruction)                                                         \
  __device__ inline __mbarrier_token_t name(__mbarrier_t* barrier) {                                \
    __mbarrier_token_t token;                                                                       \
    asm volatile("mbarrier." instruction ".b64 %0, [%1];" : "=l"(token) : "l"(barrier) : "memory"); \
    return token;                                                                                   \
  }

__REWARP_ARRIVAL(__mbarrier_arrive, "arrive")
__REWARP_ARRIVAL(__mbarrier_arrive_and_drop, "arrive_drop")
#undef __REWARP_ARRIVAL

#define __REWARP_TEST(name, instruction, Phase, Carrier, constraint)                                     \
  __device__ inline bool __mbarrier_test_##name(__mbarrier_t* barrier, Phase phase) {                    \
    unsigned over;                                                                                       \
    asm volatile("{ .reg .pred p; mbarrier." instruction ".b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"     \
                 : "=r"(over)                                                                            \
                 : "l"(barrier), constraint(Carrier(phase))                                              \
                 : "memory");                                                                            \
    return over;                                                                                         \
  }                                                                                                      \
  __device__ inline bool __mbarrier_try_##name(__mbarrier_t* barrier, Phase phase, uint32_t /*sleep*/) { \
    return __mbarrier_test_##name(barrier, phase);                                                       \
  }

__REWARP_TEST(wait, "test_wait", __mbarrier_token_t, uint64_t, "l")
__REWARP_TEST(wait_parity, "test_wait.parity", bool, uint32_t, "r")
#undef __REWARP_TEST

__device__ inline uint32_t __mbarrier_token_pending_count(__mbarrier_token_t token) {
  uint32_t count;
  asm("mbarrier.pending_count.b64 %0, %1;" : "=r"(count) : "l"(token));
  return count;
}

/// The pipeline's copies are done at once, so the barrier has none to wait for.
__device__ inline void __pipeline_arrive_on(__mbarrier_t*) {}

#endif
