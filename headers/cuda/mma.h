// Warp matrix functions. A fragment is spread over the warp as PTX's mma.sync spreads its operands, since programs
// rely on that although CUDA does not promise it.
//
// A matrix is cut into tiles of 8 lines, which are columns in B and rows otherwise. The four lanes of a quad share a
// line, and each holds a run of neighbouring elements.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#ifdef __CUDA__

#include <utility>

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;

namespace precision {
struct tf32;
}

enum layout_t { mem_row_major, mem_col_major };

}  // namespace wmma
}  // namespace nvcuda

namespace __rewarp {
namespace mma {

using namespace nvcuda::wmma;

template <class T, class U>
constexpr bool kSame = std::is_same<T, U>::value;

template <class Body, int... kIndices>
__device__ void repeat(Body body, std::integer_sequence<int, kIndices...>) {
  [[maybe_unused]] int inOrder[] = {(body(kIndices), 0)...};
}

/// A loop that is unrolled whatever its size, so that fragments stay in registers.
template <int kCount, class Body>
__device__ void repeat(Body body) {
  repeat(body, std::make_integer_sequence<int, kCount>());
}

template <class Use, class T>
constexpr bool hasShape(int m, int n, int k) {
  const bool sums = kSame<Use, accumulator>;
  if (m == 8 && n == 8 && k == 4) return kSame<T, double>;
  if (m == 16 && n == 16 && k == 8) return sums ? kSame<T, float> : kSame<T, precision::tf32>;
  if (m * n != 256 || m < 8 || n < 8 || k != 16) return false;
  return kSame<T, __half> || (sums ? kSame<T, float> || kSame<T, int>
                                   : kSame<T, __nv_bfloat16> || kSame<T, signed char> || kSame<T, unsigned char>);
}

/// Where the elements of a fragment are in its matrix.
template <class Use, int m, int n, int k, class Element>
struct Places {
  static constexpr bool kIsB = kSame<Use, matrix_b>, kSums = kSame<Use, accumulator>;
  static constexpr int kRun = kSums ? 2 : sizeof(Element) < 4 ? 4 / sizeof(Element) : 1;
  static constexpr int kTilesDown = (kIsB ? n : m) / 8, kTilesAlong = (kSums ? n : k) / (4 * kRun);
  static constexpr int kCount = kRun * kTilesDown * kTilesAlong;

  __device__ static int tileDown(int i) { return kIsB ? i / kRun / kTilesAlong : i / kRun % kTilesDown; }
  __device__ static int tileAlong(int i) { return kIsB ? i / kRun % kTilesAlong : i / kRun / kTilesDown; }
  __device__ static int index(int down, int along, int inRun) {
    return (kIsB ? down * kTilesAlong + along : along * kTilesDown + down) * kRun + inRun;
  }

  __device__ static unsigned line(int i) { return 8 * tileDown(i) + lane() / 4; }
  __device__ static unsigned runStart(int i) { return (4 * tileAlong(i) + lane() % 4) * kRun; }
  __device__ static unsigned position(int i) { return runStart(i) + i % kRun; }
  __device__ static unsigned offset(int i, unsigned stride, bool linesAreContiguous) {
    return linesAreContiguous ? line(i) * stride + position(i) : position(i) * stride + line(i);
  }
};

/// Element `index` of the word at `start`. Processors gather words far faster than anything narrower.
template <class Element>
__device__ EnableIf<(sizeof(Element) < 4), Element> loadFromWord(const Element* start, unsigned index) {
  using Bits = std::conditional_t<sizeof(Element) == 1, unsigned char, unsigned short>;
  return bitCast<Element>(Bits(*reinterpret_cast<const unsigned*>(start) >> 8 * sizeof(Element) * index));
}
template <class Element>
__device__ EnableIf<(sizeof(Element) >= 4), Element> loadFromWord(const Element* start, unsigned) {
  return *start;
}

// An element as the type in which products are summed.
__device__ inline float widen(__half x) { return __half2float(x); }
__device__ inline float widen(__nv_bfloat16 x) { return __bfloat162float(x); }
__device__ inline float widen(float x) { return x; }
__device__ inline double widen(double x) { return x; }
__device__ inline int widen(int x) { return x; }

/// A float that is a factor is a tf32, whose last 13 bits are not read.
__device__ inline float widenFactor(float x) { return bitCast<float>(bitsOf(x) & ~0x1fffu); }
template <class Element>
__device__ auto widenFactor(Element x) {
  return widen(x);
}

__device__ inline int multiplyAdd(int a, int b, int c) { return int(unsigned(a * b) + c); }
template <class Float>
__device__ Float multiplyAdd(Float a, Float b, Float c) {
  return __rewarp_fma(a, b, c);
}

template <class Float>
__device__ Float finite(Float x, Float greatest) {
  return x != x ? 0 : fmin(fmax(x, -greatest), greatest);
}

// Stores a sum that began as `start`.
__device__ inline void finish(__half& to, float sum, float, bool saturate) {
  to = __float2half(saturate ? finite(sum, 65504.0f) : sum);
}
template <class Float>
__device__ void finish(Float& to, Float sum, Float, bool saturate) {
  to = saturate ? finite(sum, std::numeric_limits<Float>::max()) : sum;
}
__device__ inline void finish(int& to, int sum, int start, bool saturate) {
  // The products alone cannot overflow, so their sign says which way the sum should have moved.
  const bool rises = int(unsigned(sum) - start) >= 0;
  to = saturate && rises != (sum >= start) ? (rises ? INT_MAX : INT_MIN) : sum;
}

}  // namespace mma
}  // namespace __rewarp

namespace nvcuda {
namespace wmma {

template <class Use, int m, int n, int k, class T, class Layout = void>
class fragment {
  static_assert(__rewarp::mma::hasShape<Use, T>(m, n, k), "wmma has no fragment of this shape and type");

 public:
  using element_type = T;
  using storage_element_type = std::conditional_t<std::is_same<T, precision::tf32>::value, float, T>;
  using __Places = __rewarp::mma::Places<Use, m, n, k, storage_element_type>;

  // A half factor always has 16 elements, which repeat if there are fewer.
  enum { num_elements = std::is_same<T, __half>::value && !__Places::kSums ? 16 : __Places::kCount };
  enum { num_storage_elements = num_elements };

  storage_element_type x[num_elements];
};

/// Rounds to nearest, and ties away from zero.
__device__ inline float __float_to_tf32(float x) {
  return x != x ? x : __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu);
}

template <class Fragment>
__device__ void fill_fragment(Fragment& to, const typename Fragment::storage_element_type& value) {
  __rewarp::mma::repeat<Fragment::num_elements>([&](int i) { to.x[i] = value; });
}

// Loads and stores are made by the warp as one, so they are ordered with what any of its lanes does before and after.

template <class Use, int m, int n, int k, class T, class Layout>
__device__ void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& to,
                                 const typename fragment<Use, m, n, k, T, Layout>::storage_element_type* from,
                                 unsigned stride) {
  using namespace __rewarp::mma;
  using At = typename fragment<Use, m, n, k, T, Layout>::__Places;
  static_assert(!At::kSums, "loading an accumulator takes mem_row_major or mem_col_major");
  __syncwarp();
  repeat<At::kCount>([&](int i) {
    const unsigned line = At::line(i);
    to.x[i] = kSame<Layout, col_major> == At::kIsB
                  ? loadFromWord(from + (line * stride + At::runStart(i)), i % At::kRun)
                  : loadFromWord(from + (At::position(i) * stride + (line & -At::kRun)), line % At::kRun);
  });
  repeat<sizeof to.x / sizeof *to.x>([&](int i) { to.x[i] = to.x[i % At::kCount]; });
  __syncwarp();
}

template <int m, int n, int k, class T>
__device__ void load_matrix_sync(fragment<accumulator, m, n, k, T>& to, const T* from, unsigned stride,
                                 layout_t layout) {
  using At = typename fragment<accumulator, m, n, k, T>::__Places;
  __syncwarp();
  __rewarp::mma::repeat<At::kCount>([&](int i) { to.x[i] = from[At::offset(i, stride, layout == mem_row_major)]; });
  __syncwarp();
}

template <int m, int n, int k, class T>
__device__ void store_matrix_sync(T* to, const fragment<accumulator, m, n, k, T>& from, unsigned stride,
                                  layout_t layout) {
  using At = typename fragment<accumulator, m, n, k, T>::__Places;
  __syncwarp();
  __rewarp::mma::repeat<At::kCount>([&](int i) { to[At::offset(i, stride, layout == mem_row_major)] = from.x[i]; });
  __syncwarp();
}

/// d = a * b + c. Every shuffle follows a fixed pattern, which is one permutation of vector lanes.
template <int m, int n, int k, class Result, class T, class LayoutA, class LayoutB, class Addend>
__device__ void mma_sync(fragment<accumulator, m, n, k, Result>& d, const fragment<matrix_a, m, n, k, T, LayoutA>& a,
                         const fragment<matrix_b, m, n, k, T, LayoutB>& b,
                         const fragment<accumulator, m, n, k, Addend>& c, bool saturate = false) {
  using namespace __rewarp::mma;
  using A = typename fragment<matrix_a, m, n, k, T, LayoutA>::__Places;
  using B = typename fragment<matrix_b, m, n, k, T, LayoutB>::__Places;
  using C = typename fragment<accumulator, m, n, k, Addend>::__Places;
  using Sum = decltype(widenFactor(*a.x));
  static_assert(kSame<Sum, decltype(widen(*c.x))> && kSame<Sum, decltype(widen(*d.x))>,
                "these factors take another type of accumulator");

  Sum left[A::kCount], right[B::kCount], sums[C::kCount];
  repeat<A::kCount>([&](int i) { left[i] = widenFactor(a.x[i]); });
  repeat<B::kCount>([&](int i) { right[i] = widenFactor(b.x[i]); });
  repeat<C::kCount>([&](int i) { sums[i] = widen(c.x[i]); });
  const unsigned firstColumn = __rewarp::lane() % 4 * 2;
  repeat<k>([&](int step) {
    const int inRun = step % A::kRun, inQuad = step / A::kRun % 4, along = step / A::kRun / 4;
    Sum rows[A::kTilesDown], columns[2 * B::kTilesDown];
    repeat<A::kTilesDown>([&](int i) { rows[i] = __shfl_sync(~0u, left[A::index(i, along, inRun)], inQuad, 4); });
    repeat<2 * B::kTilesDown>([&](int i) {
      columns[i] = __shfl_sync(~0u, right[B::index(i / 2, along, inRun)], 4 * (firstColumn + i % 2) + inQuad);
    });
    repeat<C::kCount>(
        [&](int i) { sums[i] = multiplyAdd(rows[C::tileDown(i)], columns[2 * C::tileAlong(i) + i % 2], sums[i]); });
  });
  repeat<C::kCount>([&](int i) { finish(d.x[i], sums[i], widen(c.x[i]), saturate); });
}

}  // namespace wmma
}  // namespace nvcuda

#endif
