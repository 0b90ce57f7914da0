// Checks that end the program at the first failure.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define EXPECT(condition) ((condition) ? void() : (printf("line %d: expected %s\n", __LINE__, #condition), exit(1)))
#define CHECK(call) expectStatus(call, cudaSuccess, __LINE__)
/// The call must return that error, and leave it as the last one.
#define FAILS(call, error) (expectStatus(call, error, __LINE__), expectStatus(cudaGetLastError(), error, __LINE__))

inline void expectStatus(cudaError_t got, cudaError_t wanted, int line) {
  if (got == wanted) return;
  printf("line %d: %s, expected %s\n", line, cudaGetErrorName(got), cudaGetErrorName(wanted));
  exit(1);
}
