// Runs the case that its argument names, prints what the runtime then answers, and exits with 0 regardless.
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <initializer_list>

__global__ void put(int* out, long index) { out[index + threadIdx.x] = 1; }

__global__ void chase(int** table) { table[0][8] = 1; }

__global__ void positive(int value) { assert(value > 0); }

__global__ void trap() { __trap(); }

__global__ void race(int* out) { *out = threadIdx.x; }

__global__ void copy(int* to, const int* from) { *to = *from; }

__global__ void greet() { printf("kernel\n"); }

extern "C" const void* copyKernel() { return reinterpret_cast<const void*>(copy); }
extern "C" cudaError_t launchFromC(int* to, const int* from);

int main(int, char** arguments) {
  const auto is = [&](const char* name) { return strcmp(arguments[1], name) == 0; };
  if (is("handler")) signal(SIGSEGV, [](int) { _exit(42); });
  int *first, *second, **table;
  cudaMalloc(&first, 8 * sizeof(int));
  cudaMalloc(&second, 8 * sizeof(int));
  cudaMalloc(&table, sizeof first);
  cudaMemcpy(table, &first, sizeof first, cudaMemcpyHostToDevice);

  if (is("null") || is("handler") || is("crash")) put<<<4096, 32>>>(nullptr, 0);
  if (is("far")) put<<<1, 32>>>(first, 1L << 58);
  if (is("overrun")) put<<<1, 1>>>(first, 8);
  if (is("indirect")) chase<<<1, 1>>>(table);
  if (is("assert")) positive<<<2, 64>>>(-1);
  if (is("trap")) trap<<<1, 1>>>();
  if (is("race")) race<<<1, 64>>>(first), race<<<1, 64>>>(first);
  if (is("unwritten")) copy<<<1, 1>>>(second, first);
  if (is("clean")) put<<<1, 8>>>(first, 0), launchFromC(second, first);
  if (is("print")) greet<<<1, 1>>>(), printf("host\n");

  const cudaError_t launched = cudaGetLastError(), synchronized = cudaDeviceSynchronize();
  cudaGetLastError();
  int value = 0;
  const cudaError_t later = cudaMemcpy(&value, second, sizeof value, cudaMemcpyDeviceToHost);
  if (is("clean")) printf("copied %d\n", value);
  cudaDeviceReset();
  cudaMalloc(&first, 32 * sizeof(int));
  put<<<1, 32>>>(first, 0);
  for (cudaError_t status : {launched, synchronized, later, cudaDeviceSynchronize()}) puts(cudaGetErrorName(status));
  fflush(stdout);
  if (is("handler") || is("crash")) *static_cast<volatile int*>(nullptr) = 0;
}
