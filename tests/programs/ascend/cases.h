// A program of many small cases for the model of Ascend C. Its argument names the one to run.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

struct Case {
  Case(const char* name, void (*run)()) : name(name), run(run), next(first) { first = this; }

  const char* name;
  void (*run)();
  Case* next;
  static inline Case* first = nullptr;
};

constexpr int kCount = 4096;

inline aclrtStream stream;
/// Element i of the input is i. Nothing has written the output.
inline float* input;
inline float* output;
/// Whether the case runs with its mistake.
inline bool isBroken;

#define HOST(name)                             \
  static void host_##name();                   \
  static Case case_##name(#name, host_##name); \
  static void host_##name()

#define KERNEL_OF(kind, name, blocks)                                          \
  __global__ kind void name(__gm__ float* in, __gm__ float* out, bool broken); \
  HOST(name) { name<<<blocks, 0, stream>>>(input, output, isBroken); }         \
  __global__ kind void name(__gm__ float* in, __gm__ float* out, bool broken)

#define KERNEL(name) KERNEL_OF(__vector__, name, 1)

/// What most kernels start with: 256 bytes in each queue, and three buffers of 1024 floats.
struct Kit {
  __aicore__ Kit(__gm__ float* in, __gm__ float* out) {
    x.SetGlobalBuffer(in, kCount);
    y.SetGlobalBuffer(out, kCount);
    pipe.InitBuffer(inputs, 2, 256);
    pipe.InitBuffer(outputs, 2, 256);
    pipe.InitBuffer(first, 4096);
    pipe.InitBuffer(second, 4096);
    pipe.InitBuffer(third, 4096);
    a = first.Get<float>();
    b = second.Get<float>();
    c = third.Get<float>();
  }

  /// Makes element i of `a` i.
  __aicore__ void load() {
    DataCopy(a, x, 1024);
    PipeBarrier<PIPE_ALL>();
  }

  __aicore__ void store(const LocalTensor<float>& from, uint32_t count, uint32_t at = 0) {
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(y[at], from, {1, count * 4, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
  }

  TPipe pipe;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> outputs;
  TBuf<TPosition::VECIN> first;
  TBuf<> second, third;
  GlobalTensor<float> x, y;
  LocalTensor<float> a, b, c;
};

template <HardEvent event>
__aicore__ void order() {
  const TEventID id = GetTPipePtr()->FetchEventID(event);
  SetFlag<event>(id);
  WaitFlag<event>(id);
}

template <typename T>
__aicore__ LocalTensor<T> as(const LocalTensor<float>& tensor) {
  return tensor.template ReinterpretCast<T>();
}

/// Prints the output up to the first element that still holds poison.
int main(int count, char** words) {
  static float values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = i;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  aclrtMalloc(reinterpret_cast<void**>(&input), sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(reinterpret_cast<void**>(&output), sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(input, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);

  const Case* chosen = Case::first;
  while (chosen != nullptr && strcmp(chosen->name, words[1]) != 0) chosen = chosen->next;
  if (chosen == nullptr) return 2;
  isBroken = count > 2;
  chosen->run();

  aclrtSynchronizeStream(stream);
  aclrtMemcpy(values, sizeof values, output, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  for (int i = 0; i < kCount && __builtin_bit_cast(uint32_t, values[i]) != ~0U; ++i) {
    printf(i == 0 ? "%.9g" : " %.9g", values[i]);
  }
  aclrtFree(input);
  aclrtFree(output);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  return aclFinalize();
}
