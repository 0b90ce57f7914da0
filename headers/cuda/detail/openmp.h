// Clang compiles the OpenMP of a .cu file to calls of LLVM's runtime, while the rest of the program and its link are
// g++'s. Two runtimes would disagree on thread numbers, so these give the calls to GNU's.
#pragma once
#pragma GCC system_header

#include <stdarg.h>

#include <utility>

extern "C" {
void GOMP_parallel(void (*)(void*), void*, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*)(void*), void*, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
bool GOMP_single_start();
void GOMP_critical_name_start(void* lock);
void GOMP_critical_name_end(void* lock);
bool GOMP_loop_ull_dynamic_start(bool up, unsigned long long begin, unsigned long long end, unsigned long long step,
                                 unsigned long long chunk, unsigned long long* from, unsigned long long* to);
bool GOMP_loop_ull_dynamic_next(unsigned long long* from, unsigned long long* to);
void GOMP_loop_end_nowait();
}

namespace __rewarp::openmp {

int threadNumber() __asm__("omp_get_thread_num");
int teamSize() __asm__("omp_get_num_threads");

inline thread_local unsigned requestedThreads = 0;

// A region takes a word for each variable that it shares, and ignores any further ones.
struct Region {
  static constexpr int kMaxShared = 256;
  void (*body)(int*, int*, ...);
  void* shared[kMaxShared];

  template <size_t... index>
  void run(std::index_sequence<index...>) const {
    int thread = threadNumber();
    body(&thread, &thread, shared[index]...);
  }
};

// Clang counts every loop from 0 in steps of 1, and its bounds are inclusive.
template <class Count>
void shareLoop(int schedule, int* isLast, Count* lower, Count* upper, Count* stride, Count chunk) {
  constexpr int kEvenShares = 34;
  const Count thread = threadNumber(), threads = teamSize(), count = *upper + 1;
  if ((schedule & 0xff) == kEvenShares) {
    const Count share = count / threads, extra = count % threads;
    *lower = thread * share + (thread < extra ? thread : extra);
    *upper = *lower + share + (thread < extra) - 1;
    *stride = count;
    *isLast = *lower < count && *upper == count - 1;
  } else {
    *lower = thread * chunk;
    *upper = *lower + chunk - 1;
    *stride = threads * chunk;
    *isLast = (count - 1) / chunk % threads == thread;
  }
}

struct DynamicLoop {
  unsigned long long begin, end, chunk;
  DynamicLoop* outer;
  bool hasStarted = false;
};
inline thread_local DynamicLoop* innermostLoop = nullptr;

template <class Count>
int nextChunk(int* isLast, Count* lower, Count* upper, Count* stride) {
  DynamicLoop& loop = *innermostLoop;
  unsigned long long from = 0, to = 0;
  if (std::exchange(loop.hasStarted, true)
          ? GOMP_loop_ull_dynamic_next(&from, &to)
          : GOMP_loop_ull_dynamic_start(true, loop.begin, loop.end, 1, loop.chunk, &from, &to)) {
    *lower = from, *upper = to - 1, *stride = 1, *isLast = to == loop.end;
    return 1;
  }
  GOMP_loop_end_nowait();
  delete std::exchange(innermostLoop, loop.outer);
  return 0;
}

}  // namespace __rewarp::openmp

// Most take a source location and a thread's number first.
#define __REWARP_KMPC(Result, name, ...) \
  extern "C" inline __attribute__((used, visibility("hidden"))) Result __kmpc_##name(void*, ##__VA_ARGS__)

__REWARP_KMPC(int, global_thread_num) { return 0; }
__REWARP_KMPC(void, push_num_threads, int, int threads) { __rewarp::openmp::requestedThreads = threads; }
__REWARP_KMPC(void, push_proc_bind, int, int) {}
__REWARP_KMPC(void, fork_call, int count, void (*body)(int*, int*, ...), ...) {
  using namespace __rewarp::openmp;
  if (count > Region::kMaxShared) {
    fprintf(stderr, "rewarp: a parallel region of a .cu file shares over %d variables\n", Region::kMaxShared);
    abort();
  }
  Region region{body};
  va_list shared;
  va_start(shared, body);
  for (int i = 0; i < count; ++i) region.shared[i] = va_arg(shared, void*);
  va_end(shared);
  const auto run = [](void* data) { static_cast<Region*>(data)->run(std::make_index_sequence<Region::kMaxShared>()); };
  GOMP_parallel(run, &region, std::exchange(requestedThreads, 0), 0);
}
__REWARP_KMPC(void, serialized_parallel, int) {
  __rewarp::openmp::requestedThreads = 0;
  GOMP_parallel_start(nullptr, nullptr, 1);
}
__REWARP_KMPC(void, end_serialized_parallel, int) { GOMP_parallel_end(); }

__REWARP_KMPC(void, barrier, int) { GOMP_barrier(); }
__REWARP_KMPC(void, flush) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
__REWARP_KMPC(int, master, int) { return __rewarp::openmp::threadNumber() == 0; }
__REWARP_KMPC(void, end_master, int) {}
__REWARP_KMPC(int, single, int) { return GOMP_single_start(); }
__REWARP_KMPC(void, end_single, int) {}
__REWARP_KMPC(void, critical, int, void* lock) { GOMP_critical_name_start(lock); }
__REWARP_KMPC(void, end_critical, int, void* lock) { GOMP_critical_name_end(lock); }

// The answer 1 has each thread add its own part, here under the lock.
__REWARP_KMPC(int, reduce_nowait, int, int, size_t, void*, void*, void* lock) {
  return GOMP_critical_name_start(lock), 1;
}
__REWARP_KMPC(void, end_reduce_nowait, int, void* lock) { GOMP_critical_name_end(lock); }
__REWARP_KMPC(int, reduce, int, int, size_t, void*, void*, void* lock) { return GOMP_critical_name_start(lock), 1; }
__REWARP_KMPC(void, end_reduce, int, void* lock) { GOMP_critical_name_end(lock), GOMP_barrier(); }

#define __REWARP_LOOPS(suffix, Count)                                                                       \
  __REWARP_KMPC(void, for_static_init_##suffix, int, int schedule, int* isLast, Count* lower, Count* upper, \
                Count* stride, Count, Count chunk) {                                                        \
    __rewarp::openmp::shareLoop(schedule, isLast, lower, upper, stride, chunk);                             \
  }                                                                                                         \
  __REWARP_KMPC(void, dispatch_init_##suffix, int, int, Count lower, Count upper, Count, Count chunk) {     \
    using namespace __rewarp::openmp;                                                                       \
    innermostLoop = new DynamicLoop{lower + 0ULL, upper + 1ULL, chunk + 0ULL, innermostLoop};               \
  }                                                                                                         \
  __REWARP_KMPC(int, dispatch_next_##suffix, int, int* isLast, Count* lower, Count* upper, Count* stride) { \
    return __rewarp::openmp::nextChunk(isLast, lower, upper, stride);                                       \
  }
__REWARP_LOOPS(4, int)
__REWARP_LOOPS(4u, unsigned)
__REWARP_LOOPS(8, long)
__REWARP_LOOPS(8u, unsigned long)
__REWARP_KMPC(void, for_static_fini, int) {}
__REWARP_KMPC(void, dispatch_deinit, int) {}

#undef __REWARP_LOOPS
#undef __REWARP_KMPC
