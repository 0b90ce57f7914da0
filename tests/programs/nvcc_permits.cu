// What nvcc permits in device code, and neither standard C++ nor Clang's CUDA does.
#include <cstdint>
#include <type_traits>

#include "expect.h"

static_assert(std::is_same_v<decltype(threadIdx), const uint3> && std::is_same_v<decltype(gridDim), const dim3>);

__device__ unsigned flat(const uint3& index) { return index.x + 10 * index.y + 100 * index.z; }
__device__ unsigned flat(const dim3& extent) { return extent.x * extent.y * extent.z; }
__device__ unsigned member(const uint3& index, int axis) { return (&index.x)[axis]; }
__device__ const unsigned& row() { return threadIdx.y; }

__global__ void coordinates(int* out, int axis) {
  if (flat(threadIdx) != 321 || flat(blockIdx) != 14) return;
  auto moved = threadIdx;
  moved.x += 5;
  const auto [x, y, z] = blockIdx;
  *out++ = flat(moved);
  *out++ = x - y + z;
  *out++ = flat(blockDim) + flat(gridDim);
  *out++ = (axis == 2 ? blockIdx : threadIdx).x;
  *out++ = member(threadIdx, axis);
  *out++ = row();
}

#define ADVANCE(pointer, count) ((pointer) + (count))
#define LOW_BITS(a, b) (((unsigned)(a) & 15) + ((int)(b) & 15))

template <class To, class From>
__device__ To as(From value) {
  return (To)value;
}

__global__ void pointers(int* out, void* bytes) {
  const void* end = bytes + 20 - 4;
  *out++ = static_cast<const char*>(end) - static_cast<char*>(bytes);
  bytes += 1 << 2;
  end -= 4;
  *out++ = static_cast<const char*>(end) - static_cast<char*>(ADVANCE(bytes, 1));
  *out++ = ADVANCE(1.5, 1.5) + (ADVANCE(static_cast<int*>(bytes), 2) == end);
  *out++ = LOW_BITS(bytes, end) + LOW_BITS(end, end);
  *out++ = (reinterpret_cast<uint32_t>(bytes) & 7) + (unsigned(end) & 15);
  *out++ = (as<unsigned>(bytes) & 7) + 2 * as<float>(1.5) + LOW_BITS(2.5f, -2.5f);
  *out++ = (bytes > 0) + (end == false) + reinterpret_cast<const int*>(&make_int2(3, 4))[1];
}

template <class T>
__device__ T scaled(T x) {
  return x;
}
template <>
int scaled(int x) {
  return 2 * x;
}
template <class T>
__host__ __device__ T negated(T x) {
  return -x;
}
#define INSTANTIATE(T) template T negated<T>(T);
INSTANTIATE(int)
INSTANTIATE(float)

const float kRadius = 2.5f, kMargin = 0.5f;

__global__ void declarations(int* out, int choice) {
  extern __shared__ int sized[3];
  extern __shared__ int2 lone;
  __shared__ int window[int(2 * kRadius)];
  int local[int(4 * kRadius)];
  constexpr float kDiameter = 2 * (kRadius + kMargin);
  sized[0] = 1, lone.x = 2;
  *out++ = sized[0] + lone.x;
  *out++ = sizeof window + sizeof local;
  *out++ = kDiameter;
  *out++ = negated(scaled(choice));
  switch (choice) {
    case 1: int kept = 7; break;
    case 2:
      const int sum = min(choice, 5) + 1;
      const int* address = &sum;
      kept = *address;
    default: *out++ = kept;
  }
  int copy = 0;
  [&](auto) { asm("mov.b32 %0, %1;" : "=r"(copy) : "r"(choice)); }(0);
  *out++ = copy;
}

__device__ int storeUnlessNull(int* out, int value) {
  if (!out) return;
  return *out = value;
}

__global__ void pragmas(int* out) {
#pragma unroll
#pragma unroll 2
  for (int i = 0; i < 3; ++i) storeUnlessNull(out + i, i);
#pragma unroll(-1)
  for (int i = 3; i < 6; ++i) storeUnlessNull(i == 5 ? out + 4 : out + i, i);
  out[5] = gridDim.y;
#pragma unroll
}

#ifdef __CUDA_ARCH__
#define EACH_SIDE __device__
#else
#define EACH_SIDE __host__
#endif
struct Doubler {
  EACH_SIDE Doubler(int value) : value(value) {}
  EACH_SIDE int get() const { return 2 * value; }
  int value;
};

__global__ void sides(int* out) { *out = Doubler(4).get(); }

int onHost();
template <class T>
__device__ T neverInstantiated() {
  return onHost();
}

void expectResults(const int* got, std::initializer_list<int> expected) {
  CHECK(cudaDeviceSynchronize());
  for (const int value : expected) {
    if (*got != value) printf("%d is not %d\n", *got, value);
    EXPECT(*got++ == value);
  }
}

int main() {
  int* out;
  CHECK(cudaMallocManaged(&out, 64));
  // clang-format off
  coordinates<<<{5, 2}, {2, 3, 4}>>>(out, 2);
  // clang-format on
  expectResults(out, {326, 3, 34, 4, 3, 2});
  pointers<<<1, 1>>>(out, out);
  expectResults(out, {16, 7, 4, 40, 16, 23, 5});
  declarations<<<1, 1>>>(out, 2);
  expectResults(out, {3, 60, 6, -4, 3, 2});
  pragmas<<<1, 1>>>(out);
  expectResults(out, {0, 1, 2, 3, 5, 1});
  sides<<<1, 1>>>(out);
  expectResults(out, {8});
  puts("PASS");
}
