// The device's heap, address spaces and the clock.
#include <cstdio>

#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

constexpr int kThreads = 64;

struct Cell {
  int value;
  Cell* next;
};
__device__ Cell* lists[kThreads];

__global__ void build() {
  Cell* head = nullptr;
  for (int i = 0; i < threadIdx.x % 5; ++i) head = new Cell{i + 1, head};
  lists[threadIdx.x] = head;
}

__global__ void drain(int* out) {
  int digits = 0;
  for (Cell* cell = lists[threadIdx.x]; cell;) {
    digits = 10 * digits + cell->value;
    Cell* next = cell->next;
    delete cell;
    cell = next;
  }
  out[threadIdx.x] = digits;
}

// Every thread asks for the same size, and gets memory of its own. Freeing makes room again.
__global__ void allocate(int* out) {
  int total = malloc(size_t(1) << 40) == nullptr;
  for (int round = 0; round < 4; ++round) {
    int* numbers = static_cast<int*>(malloc(1 << 16));
    numbers[7] = threadIdx.x;
    __syncthreads();
    total += numbers[7] + reinterpret_cast<size_t>(numbers) % 16;
    free(numbers);
  }
  free(nullptr);
  out[threadIdx.x] = total;
}

__constant__ int table[4];

__device__ int spaceOf(const void* p) { return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p) + 8 * __isConstant(p); }

__global__ void spaces(int* out) {
  __shared__ int fixed[4];
  extern __shared__ int dynamic[];
  int own[4];
  const int* const pointers[] = {out, fixed, dynamic, own, table};
  out[threadIdx.x] = spaceOf(pointers[threadIdx.x % 5] + 3) + 16 * spaceOf(fixed + 1) + 256 * spaceOf(own);
}

__global__ void offsets(int* out, int rounds) {
  __shared__ __align__(256) int first[kThreads];
  extern __shared__ int second[];
  const unsigned start = __cvta_generic_to_shared(first);
  const auto at = [](unsigned offset) -> int& { return *static_cast<int*>(__cvta_shared_to_generic(offset)); };
  at(start + 4 * threadIdx.x) = threadIdx.x;
  unsigned cursor = __cvta_generic_to_shared(second + threadIdx.x);
  for (int i = 0; i < rounds; ++i, cursor += 4 * kThreads) at(cursor) = 100 * i;
  __syncthreads();
  out[threadIdx.x] = at((start + 4 * threadIdx.x) ^ 4) + second[kThreads + (threadIdx.x ^ 1)] + start % 256;
}

__global__ void wait(int* out) {
  const long long start = clock64();
  while (clock64() - start < 1000000) {
  }
  const unsigned narrow = clock();
  while (unsigned(clock()) - narrow < 1000) {
  }
  out[threadIdx.x] = clock64() - start > 1000000;
}

__global__ void freeInside() { free(static_cast<char*>(malloc(32)) + 16); }

int main() {
  int* out;
  CHECK(cudaMallocManaged(&out, kThreads * sizeof(int)) == cudaSuccess);
  const auto all = [&](auto expected) {
    bool same = cudaDeviceSynchronize() == cudaSuccess;
    for (int i = 0; i < kThreads; ++i) same = same && out[i] == expected(i);
    return same;
  };
  static constexpr int kDigits[] = {0, 1, 21, 321, 4321}, kSpaces[] = {1, 2, 2, 4, 8};

  build<<<1, kThreads>>>();
  drain<<<1, kThreads>>>(out);
  CHECK(all([](int i) { return kDigits[i % 5]; }));
  allocate<<<1, kThreads>>>(out);
  CHECK(all([](int i) { return 4 * i + 1; }));
  spaces<<<1, kThreads, 16>>>(out);
  CHECK(all([](int i) { return kSpaces[i % 5] + 0x420; }));
  offsets<<<1, kThreads, 2 * kThreads * sizeof(int)>>>(out, 2);
  CHECK(all([](int i) { return (i ^ 1) + 100; }));
  wait<<<1, kThreads>>>(out);
  CHECK(all([](int) { return 1; }));
  freeInside<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize() != cudaSuccess);
  puts("PASS");
}
