// flags: -O2
// What nvcc accepts and Clang alone does not, and builtins that the C++ libraries reach.
#include <algorithm>
#include <cstdio>
#include <string>

#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

struct Counter {
  __device__ Counter() : count(-1) {}
  int count;
};

__shared__ Counter spare;

// No kernel reaches it.
__host__ __device__ int digits(int n) { return std::to_string(n).size(); }

__global__ void count(int* out) {
  __shared__ Counter counter, other;
#pragma unroll
  if (threadIdx.x == 0) counter.count = 0, other.count = 7, spare.count = -7;
  __syncthreads();
  atomicAdd(&counter.count, std::min(threadIdx.x, 2u));
  __syncthreads();
  if (threadIdx.x == 0) __stcs(out, counter.count + other.count + spare.count);
}

// clang-format off
#define COUNT(threads, out) count << <1, threads >> > (out)
void countTwice(int* out) {
  count << <1, 4 >> > (out);
  COUNT(8, out + 1);
}
// clang-format on

// The execution spaces are in only one of each function's declarations.
template <class T>
struct Box {
  __host__ __device__ Box(T);
  __host__ __device__ ~Box();
  __host__ __device__ T& operator*();
  __device__ void addRank();
  void negate();
  T value;
};
template <class T>
Box<T>::Box(T value) : value(value) {}
template <class T>
Box<T>::~Box() {}
template <class T>
T& Box<T>::operator*() {
  return value;
}
template <class T>
void Box<T>::addRank() {
  value += threadIdx.x;
}
template <class T>
__device__ void Box<T>::negate() {
  value = -value;
}
int twice(int);
__host__ __device__ int twice(int n) { return 2 * n; }

__global__ void unbox(int* out) {
  __device__ __shared__ int sixes[2];
  sixes[threadIdx.x] = twice(3);
  Box<int> box(sixes[threadIdx.x]);
  box.addRank();
  box.negate();
  out[threadIdx.x] = *box;
}

constexpr int kResults = 14;

__host__ __device__ void compute(double x, double* out) {
  int exponent;
  float whole;
  const __int128 wide = x * 0x1p70;
  // The lowest bit breaks a tie.
  const unsigned __int128 tie = ((static_cast<unsigned __int128>(1) << 100) + (__int128(1) << 76)) | (x > 0);
  const double results[kResults] = {__builtin_ldexpf(x, -140),
                                    __builtin_frexp(x, &exponent),
                                    double(exponent),
                                    __builtin_modff(x, &whole),
                                    whole,
                                    double(__builtin_ilogb(x)),
                                    __builtin_nextafterf(x, 0),
                                    __builtin_scalbn(x, 3),
                                    double(wide),
                                    double(long(wide >> 64)),
                                    double(long(wide)),
                                    float(tie),
                                    double(__int128(x)),
                                    double(finite(x) != 0)};
  for (int i = 0; i < kResults; ++i) out[i] = results[i];
}
__global__ void computeOnDevice(double x, double* out) { compute(x, out); }

#ifdef __CUDA_ARCH__
__device__ int addOnDevice(int* total, int value) { return *total += value; }
#endif
#define ADD_ONE(total) addOnDevice(total, 1)

template <typename T>
__global__ void callDeviceOnly(T* totals) {
  totals[1] = 2 * addOnDevice(totals, 2);
  ADD_ONE(totals);
}

int nextRandom(unsigned short seed) { return 1103515245 * seed + 12345; }

main() {
  const volatile unsigned short seed = 2;
  CHECK(nextRandom(seed) < 0);
  for (int round = 0; round < 2; ++round) {
    float sums[seed + 1][seed] = {{0.0f}};
    CHECK(++sums[2][1] == 1);
  }

  int* counts;
  double* got;
  CHECK(cudaMallocManaged(&counts, 2 * sizeof(int)) == cudaSuccess);
  CHECK(cudaMallocManaged(&got, kResults * sizeof(double)) == cudaSuccess);
  countTwice(counts);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && counts[0] == 5 && counts[1] == 13 && digits(123) == 3);
  unbox<<<1, 2>>>(counts);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && counts[1] == -7 && *Box<int>(twice(2)) == 4);

  counts[0] = 5;
  callDeviceOnly<<<1, 1>>>(counts);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && counts[0] == 8 && counts[1] == 14);

  for (const double x : {3.3, -1234.56789, 1e-9, -0x1p40}) {
    double expected[kResults];
    compute(x, expected);
    computeOnDevice<<<1, 1>>>(x, got);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    for (int i = 0; i < kResults; ++i) CHECK(got[i] == expected[i]);
  }
  puts("PASS");
}
