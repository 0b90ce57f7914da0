// How the model runs the threads of a SIMT launch. Each is a fiber, which goes on until a barrier or a warp op.
#pragma once

#include <setjmp.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../model/launch.h"

#if __NPU_ARCH__ != 3510
#error "SIMT needs --npu-arch=dav-3510"
#endif

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
};

extern "C" __attribute__((weak)) char __start_ascend_ubuf[], __stop_ascend_ubuf[];

namespace ascend_model::simt {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kMostBlocks = 65535;
inline constexpr unsigned kMostThreads = 2048;
inline constexpr size_t kMostSharedBytes = (256 - 8 - 32) * 1024;
/// The chip's 1,152 bytes, and room for what it would keep in registers, since the frames here are the host's.
inline constexpr size_t kMostFrameBytes = 8192;
inline constexpr size_t kFiberBytes = 64 * 1024;
/// So that a frame which is far too large still lies in memory when the model finds it.
inline constexpr size_t kMarginBytes = 16 << 20;

template <typename T>
inline constexpr bool kHoldsDouble = __is_same(__remove_cv(__remove_pointer(T)), double);

struct Grid {
  dim3 grid, block;
  size_t dynamicBytes;
  void* stream;
};

enum class Status : uint8_t { Ready, AtWarpOp, AtBarrier, Done };

struct Thread {
  jmp_buf place;
  dim3 index;
  Status status;
  int line;  ///< Of the op that it waits at.
  uint64_t offered;
  uint64_t received;
  int source;  ///< The lane that it reads, or -1 for a vote.
};

struct Machine {
  dim3 threadIndex, blockIndex, block, grid;
  const Kernel* kernel;
  Thread* current;
  unsigned fibers;
  char* stacks;
  jmp_buf scheduler;
  const void*
      polled;  ///< The address of the current thread's last atomic, and how many in a row changed nothing there.
  unsigned polls;
  Thread threads[kMostThreads];
};

inline Machine machine;

// The model checks each access of a kernel, and need not check its own.
#pragma clang attribute push(__attribute__((no_sanitize("coverage"))), apply_to = function)

inline char* stackOf(unsigned thread) { return machine.stacks + kMarginBytes + thread * kFiberBytes; }

__attribute__((noinline)) inline const Machine& running() {
  if (machine.current == nullptr) trap("simt_outside_kernel", "host code uses what only a SIMT thread has");
  const size_t depth = stackOf(machine.current - machine.threads + 1) - static_cast<char*>(__builtin_frame_address(0));
  if (depth > kMostFrameBytes)
    trap("simt_stack", "a thread uses %zu bytes of stack, and the chip gives it 1152", depth);
  return machine;
}

__attribute__((noinline)) inline void switchTo(jmp_buf from, jmp_buf to) {
  if (_setjmp(from) == 0) _longjmp(to, 1);
}

inline void suspend(Status status, int line) {
  running();
  machine.current->status = status;
  machine.current->line = line;
  switchTo(machine.current->place, machine.scheduler);
}

inline void fiber() {
  for (;;) {
    suspend(Status::Done, 0);
    (*machine.kernel)();
  }
}

/// swapcontext makes a system call, so it only starts a fiber.
__attribute__((noinline)) inline void addFiber() {
  if (machine.stacks == nullptr) {
    void* stacks = mmap(nullptr, kMarginBytes + kMostThreads * kFiberBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED) trap("out_of_memory", "the host has no room for the threads' stacks");
    machine.stacks = static_cast<char*>(stacks);
  }
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {};
  start.uc_stack.ss_sp = stackOf(machine.fibers);
  start.uc_stack.ss_size = kFiberBytes;
  start.uc_link = nullptr;
  makecontext(&start, fiber, 0);
  machine.current = &machine.threads[machine.fibers++];
  if (_setjmp(machine.scheduler) == 0) setcontext(&start);
}

/// Carries out the warp op that is first in the file. Only the lanes that wait there are active, as the others are in
/// another arm or beyond its end. Returns whether there was one.
inline bool settleWarpOp(Thread* lanes, unsigned count) {
  int line = INT32_MAX;
  for (unsigned i = 0; i < count; ++i) {
    if (lanes[i].status == Status::AtWarpOp && lanes[i].line < line) line = lanes[i].line;
  }
  uint32_t active = 0;
  uint32_t votes = 0;
  for (unsigned i = 0; i < count; ++i) {
    if (lanes[i].status != Status::AtWarpOp || lanes[i].line != line) continue;
    active |= 1U << i;
    votes |= lanes[i].offered != 0 ? 1U << i : 0;
  }
  for (unsigned i = 0; i < count; ++i) {
    if ((active >> i & 1) == 0) continue;
    const int source = lanes[i].source;
    // Garbage is a NaN in every float type.
    lanes[i].received = source < 0 ? votes : (active >> source & 1) != 0 ? lanes[source].offered : 0xffedffedffedffed;
    lanes[i].status = Status::Ready;
  }
  return active != 0;
}

inline void runWarp(Thread* lanes, unsigned count) {
  do {
    for (Thread* lane = lanes; lane != lanes + count; ++lane) {
      if (lane->status != Status::Ready) continue;
      machine.current = lane;
      machine.threadIndex = lane->index;
      machine.polled = nullptr;
      switchTo(machine.scheduler, lane->place);
    }
  } while (settleWarpOp(lanes, count));
}

inline void runBlock(unsigned count) {
  Thread* const threads = machine.threads;
  for (char* byte = __start_ascend_ubuf; byte != __stop_ascend_ubuf; ++byte) *byte = static_cast<char>(0xff);
  do {
    for (unsigned i = 0; i < count; ++i) threads[i].status = Status::Ready;
    for (unsigned first = 0; first < count; first += kLanes)
      runWarp(threads + first, count - first < kLanes ? count - first : kLanes);
    for (unsigned i = 1; i < count; ++i) {
      if (threads[i].line == threads[0].line) continue;
      const unsigned waiting = threads[0].status == Status::AtBarrier ? 0 : i;
      const unsigned absent = i - waiting;
      trap("simt_barrier", "thread %u waits for ever at the barrier on line %d, as thread %u %s", waiting,
           threads[waiting].line, absent, threads[absent].status == Status::Done ? "has ended" : "is at another");
    }
  } while (threads[0].status != Status::Done);
}

inline dim3 positionIn(dim3 extents, unsigned number) {
  return {number % extents.x, number / extents.x % extents.y, number / extents.x / extents.y};
}

inline unsigned countWithin(dim3 extents, unsigned most, const char* code, const char* what) {
  const uint64_t plane = uint64_t{extents.x} * extents.y;
  if (plane == 0 || extents.z == 0 || plane > most || plane * extents.z > most)
    trap(code, "a launch has %u x %u x %u %s, and the chip allows 1 to %u", extents.x, extents.y, extents.z, what,
         most);
  return plane * extents.z;
}

inline void run(const Grid& launch, const Kernel& kernel) {
  const unsigned blocks = countWithin(launch.grid, kMostBlocks, "simt_grid", "blocks");
  const unsigned count = countWithin(launch.block, kMostThreads, "simt_block", "threads in a block");
  const size_t shared = __stop_ascend_ubuf - __start_ascend_ubuf + launch.dynamicBytes;
  if (shared > kMostSharedBytes)
    trap("simt_shared", "a block has %zu bytes of shared memory, and the chip allows %zu", shared, kMostSharedBytes);

  const ThreadsOnDevice onDevice(launch.stream);
  while (machine.fibers < count) addFiber();
  for (unsigned i = 0; i < count; ++i) machine.threads[i].index = positionIn(launch.block, i);
  machine.grid = launch.grid;
  machine.block = launch.block;
  machine.kernel = &kernel;
  // The chip promises no order, and code that needs one usually needs the first block first.
  for (unsigned block = blocks; block-- > 0;) {
    machine.blockIndex = positionIn(launch.grid, block);
    runBlock(count);
  }
  machine.current = nullptr;
}

inline unsigned lane() { return (running().current - machine.threads) % kLanes; }

/// Gives what `source` offers, or with -1 the lanes that offer anything but zero.
__attribute__((noinline)) inline uint64_t meet(uint64_t offered, int source, int line) {
  Thread& self = *running().current;
  self.offered = offered;
  self.source = source;
  suspend(Status::AtWarpOp, line);
  return self.received;
}

inline bool isShared(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(__start_ascend_ubuf) <
         static_cast<uintptr_t>(__stop_ascend_ubuf - __start_ascend_ubuf);
}

inline bool isLocal(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(stackOf(0)) < kMostThreads * kFiberBytes;
}

#pragma clang attribute pop

}  // namespace ascend_model::simt
