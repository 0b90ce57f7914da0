// Inline PTX that reaches memory or other threads, and state that lasts from one asm to the next.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

__managed__ int failedLine;
#define EXPECT(condition) (void)((condition) || (failedLine = __LINE__))

__device__ uint32_t inShared(const void* pointer) {
  uint32_t address;
  asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }" : "=r"(address) : "l"(pointer));
  return address;
}

__device__ void addLow(uint32_t& a, uint32_t b) { asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); }
__device__ void addHigh(uint32_t& a, uint32_t b) { asm volatile("addc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); }

__global__ void statements() {
  uint32_t low = 0xfffffff0, high = 7, chosen, lane;
  addLow(low, threadIdx.x);
  addHigh(high, 1);
  EXPECT(high == 8 + (threadIdx.x >= 16));

  asm volatile("{ .reg .pred odd;");
  asm volatile("setp.ne.u32 odd, %0, 0;" ::"r"(threadIdx.x % 2));
  asm volatile("selp.u32 %0, %1, -%2, odd; }" : "=r"(chosen) : "n"(-3), "n"(5));
  EXPECT(int(chosen) == (threadIdx.x % 2 ? -3 : -5));

  asm("{ .reg .b32 %r<2>; mov.u32 %r0, %%laneid; mov.u32 %0, %r0; }" : "=r"(lane));
  EXPECT(lane == threadIdx.x % 32);

  // Clang by itself refuses a single %.
#define READ_LANE(x) asm("mov.u32 %0, %laneid;" : "=r"(x))
  READ_LANE(low);
  asm("{ .reg .b32 %r7; mov.u32 %r7, %ntid.x;"
      "add.u32 %0, %r7, %%tid.x; }"
      : "=r"(high));
  EXPECT(low == lane && high == 64 + threadIdx.x);
}

__device__ __align__(16) uint8_t bytes[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0xf0};
__device__ unsigned counters[3];
__device__ __half2 halves;

__global__ void memory() {
  __shared__ __align__(16) uint8_t copies[64][16];
  __shared__ uint64_t barrier;
  const unsigned t = threadIdx.x;
  int last;
  asm("ld.global.nc.L2::128B.s8 %0, [%1+15];" : "=r"(last) : "l"(bytes));
  EXPECT(last == -16);

  if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(inShared(&barrier)) : "memory");
  asm volatile("bar.sync 0;" ::: "memory");
  for (unsigned round = 0; round < 2; ++round) {
    if (round == 0) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(inShared(copies[t])),
                   "l"(bytes), "r"(t % 17)
                   : "memory");
    } else {
      for (unsigned i = 0; i < 16; ++i) EXPECT(copies[63 - t][i] == (i < (63 - t) % 17 ? bytes[i] : 0));
    }
    asm volatile(
        "{ .reg .b64 state; .reg .pred done; mbarrier.arrive.shared.b64 state, [%0];"
        "wait: mbarrier.test_wait.shared.b64 done, [%0], state; @!done bra wait; }" ::"r"(inShared(&barrier))
        : "memory");
  }
  uint32_t x, y;
  asm volatile("st.shared.v2.u32 [%2+8], {%3, 9}; ld.volatile.shared.v2.u32 {%0, %1}, [%2+8];"
               : "=r"(x), "=r"(y)
               : "r"(inShared(copies[t])), "r"(t)
               : "memory");
  EXPECT(x == t && y == 9 && copies[t][12] == 9);

  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(counters), "r"(t) : "memory");
  asm volatile("atom.max.s32 %0, [%1+4], %2;" : "=r"(x) : "l"(counters), "r"(20 - t) : "memory");
  asm volatile("atom.acq_rel.cta.cas.b32 %0, [%1+8], 0, 5;" : "=r"(x) : "l"(counters) : "memory");
  asm volatile("red.add.noftz.f16x2 [%0], %1; fence.sc.gpu;" ::"l"(&halves), "r"(0x40003c00) : "memory");
  const int winners = __syncthreads_count(x == 0);
  EXPECT(winners == 1 && counters[0] == 63 * 32 && counters[1] == 20 && counters[2] == 5);
  EXPECT(__low2float(halves) == 64 && __high2float(halves) == 128);
}

__global__ void tiles() {
  __shared__ __align__(16) uint16_t rows[16][8];
  const unsigned lane = threadIdx.x, group = lane / 4, column = lane % 4 * 2;
  for (unsigned i = lane; i < 128; i += 32) rows[i / 8][i % 8] = i;
  __syncwarp();
  uint32_t first, second, turned, back;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(first), "=r"(second)
               : "r"(inShared(rows[lane % 16])));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.b16 {%0}, [%1];" : "=r"(turned) : "l"(rows[lane % 8]));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(back) : "r"(turned));
  EXPECT(first == (rows[group][column] | rows[group][column + 1] << 16) && second == first + 0x400040);
  EXPECT(turned == (rows[column][group] | rows[column + 1][group] << 16) && back == first);
  asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};" ::"r"(inShared(rows[8 + lane % 8])),
               "r"(first)
               : "memory");
  EXPECT(rows[8 + group][column] == rows[column][group]);
}

// Small whole numbers, whose products and sums are exact in every format.
__device__ int left(int row, int k) { return (row * 5 + k * k) % 7 - 3; }
__device__ int right(int k, int column) { return (k * 3 + column * column + k / 5) % 5; }

/// The register whose first element is at depth `k`.
template <class Element, class Source>
__device__ uint32_t fragment(int k, Source source) {
  Element elements[4 / sizeof(Element)];
  for (Element& element : elements) element = Element(float(source(k++)));
  uint32_t bits;
  memcpy(&bits, elements, 4);
  return bits;
}

__device__ int product(int i, int depth) {
  const int row = threadIdx.x / 4 + i / 2 * 8, column = threadIdx.x % 4 * 2 + i % 2;
  int sum = i;
  for (int k = 0; k < depth; ++k) sum += left(row, k) * right(k, column);
  return sum;
}

template <class Element>
struct Fragments {
  static constexpr int kCount = 4 / sizeof(Element);
  uint32_t a[4], b[2];

  __device__ Fragments() {
    const int group = threadIdx.x / 4, start = threadIdx.x % 4 * kCount;
    for (int i = 0; i < 4; ++i) {
      a[i] = fragment<Element>(start + i / 2 * 4 * kCount, [&](int k) { return left(group + i % 2 * 8, k); });
    }
    for (int i = 0; i < 2; ++i)
      b[i] = fragment<Element>(start + i * 4 * kCount, [&](int k) { return right(k, group); });
  }
};

#define PRODUCT(Element, Sum, letter, depth, text, factors)                              \
  {                                                                                      \
    const Fragments<Element> f;                                                          \
    Sum d[4] = {0, 1, 2, 3};                                                             \
    asm("mma.sync.aligned." text " {%0, %1, %2, %3}, " factors ", {%0, %1, %2, %3};"     \
        : "+" letter(d[0]), "+" letter(d[1]), "+" letter(d[2]), "+" letter(d[3])         \
        : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1])); \
    for (int i = 0; i < 4; ++i) EXPECT(d[i] == product(i, depth));                       \
  }
#define WHOLE "{%4, %5, %6, %7}, {%8, %9}"
#define HALF "{%4, %5}, {%8}"

__global__ void products() {
  PRODUCT(__half, float, "f", 8, "m16n8k8.row.col.f32.f16.f16.f32", HALF)
  PRODUCT(__nv_bfloat16, float, "f", 16, "m16n8k16.row.col.f32.bf16.bf16.f32", WHOLE)
  PRODUCT(float, float, "f", 8, "m16n8k8.row.col.f32.tf32.tf32.f32", WHOLE)
  PRODUCT(int8_t, int, "r", 32, "m16n8k32.row.col.satfinite.s32.s8.u8.s32", WHOLE)

  const Fragments<__half> f;
  __half2 sums[2] = {{0.f, 1.f}, {2.f, 3.f}};
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
      : "+r"(*(uint32_t*)&sums[0]), "+r"(*(uint32_t*)&sums[1])
      : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]));
  EXPECT(__high2float(sums[0]) == product(1, 16) && __low2float(sums[1]) == product(2, 16));

  // Every register of a factor is the same, so a result is its addend and a multiple of one register's products.
  int n[4];
  asm("mma.sync.aligned.m16n8k64.row.col.s32.s4.u4.s32 {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%5, %5}, {0, 1, 2, 3};"
      : "=r"(n[0]), "=r"(n[1]), "=r"(n[2]), "=r"(n[3])
      : "r"(0xf0000002), "r"(0xf0000003));
  EXPECT(n[3] == 3 + 8 * (2 * 3 - 15));
  asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {0xff}, {%2}, {0, 1};"
      : "=r"(n[0]), "=r"(n[1])
      : "r"(0x10f));
  EXPECT(n[1] == 1 + 4 * 5);

  double d[2] = {0, 1};
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(d[0]), "+d"(d[1])
      : "d"(double(left(threadIdx.x / 4, threadIdx.x % 4))), "d"(double(right(threadIdx.x % 4, threadIdx.x / 4))));
  EXPECT(d[0] == product(0, 4) && d[1] == product(1, 4));
}

int main() {
  statements<<<1, 64>>>();
  memory<<<1, 64>>>();
  tiles<<<1, 32>>>();
  products<<<1, 32>>>();
  const cudaError_t status = cudaDeviceSynchronize();
  if (status != cudaSuccess || failedLine != 0) return printf("line %d: %s\n", failedLine, cudaGetErrorName(status)), 1;
  puts("PASS");
}
