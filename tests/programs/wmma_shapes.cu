// wmma's types, shapes and layouts, against products of small integers, which are exact.
#include <mma.h>

#include <climits>
#include <cstdio>

using namespace nvcuda::wmma;

constexpr int kStride = 48;

template <class Layout>
int at(int row, int column) {
  return std::is_same<Layout, row_major>::value ? row * kStride + column : column * kStride + row;
}

template <int m, int n, int k, class T, class LayoutA, class LayoutB, class Stored, class Sum>
__global__ void multiply(const Stored* a, const Stored* b, Sum* c) {
  fragment<matrix_a, m, n, k, T, LayoutA> left;
  fragment<matrix_b, m, n, k, T, LayoutB> right;
  fragment<accumulator, m, n, k, Sum> sums;
  load_matrix_sync(left, a, kStride);
  load_matrix_sync(right, b, kStride);
  load_matrix_sync(sums, c, kStride, mem_col_major);
  for (int i = 0; i < left.num_elements; ++i) left.x[i] = left.x[i] + left.x[i];
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c, sums, kStride, mem_row_major);
}

template <class T>
T* numbers(int seed, int lowest) {
  T* values;
  cudaMallocManaged(&values, kStride * kStride * sizeof(T));
  for (int i = 0; i < kStride * kStride; ++i) values[i] = T((i * i + seed * i) % 11 + lowest);
  return values;
}

template <int m, int n, int k, class T, class Sum, class LayoutA, class LayoutB, int kElementsA, int kElementsB>
bool multiplies() {
  using A = fragment<matrix_a, m, n, k, T, LayoutA>;
  using Stored = typename A::storage_element_type;
  static_assert(A::num_elements == kElementsA && fragment<matrix_b, m, n, k, T, LayoutB>::num_elements == kElementsB);
  const int lowest = std::is_unsigned<T>::value ? 117 : -5;
  Stored *a = numbers<Stored>(1, lowest), *b = numbers<Stored>(4, lowest);
  Sum *c = numbers<Sum>(7, 0), *d = numbers<Sum>(7, 0);
  multiply<m, n, k, T, LayoutA, LayoutB><<<1, 32>>>(a, b, d);
  if (cudaDeviceSynchronize() != cudaSuccess) return false;
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      float want = float(c[at<col_major>(row, column)]);
      for (int i = 0; i < k; ++i) want += 2 * float(a[at<LayoutA>(row, i)]) * float(b[at<LayoutB>(i, column)]);
      if (float(d[at<row_major>(row, column)]) != want) return puts(__PRETTY_FUNCTION__), false;
    }
  }
  return true;
}

__global__ void details(const float* matrix, int* wrong) {
  const int lane = threadIdx.x;
  fragment<accumulator, 16, 16, 16, float> tile;
  load_matrix_sync(tile, matrix, kStride, mem_row_major);
  for (int i = 0; i < 8; ++i) {
    const int row = lane / 4 + (i & 2) * 4, column = lane % 4 * 2 + (i & 1) + (i & 4) * 2;
    if (tile.x[i] != matrix[row * kStride + column]) atomicOr(wrong, 1);
  }

  fragment<matrix_a, 16, 16, 16, signed char, row_major> a;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
  fragment<accumulator, 16, 16, 16, int> c, wrapped;
  fill_fragment(a, -1);
  fill_fragment(b, 1);
  fill_fragment(c, INT_MIN + 3);
  mma_sync(wrapped, a, b, c);
  mma_sync(c, a, b, c, true);
  if (c.x[5] != INT_MIN || wrapped.x[5] != INT_MAX - 12) atomicOr(wrong, 2);
  if (__float_to_tf32(-1 - 0x1p-11f) != -1 - 0x1p-10f || __float_to_tf32(1 + 0x1p-12f) != 1) atomicOr(wrong, 4);
}

int main() {
  int* wrong = numbers<int>(0, 0);
  details<<<1, 32>>>(numbers<float>(3, 0), wrong);
  if (cudaDeviceSynchronize() != cudaSuccess || *wrong != 0) return printf("details: %d\n", *wrong), 1;
  const bool passed = multiplies<16, 16, 16, half, half, row_major, row_major, 16, 16>() &&
                      multiplies<8, 32, 16, half, float, col_major, col_major, 16, 16>() &&
                      multiplies<32, 8, 16, __nv_bfloat16, float, row_major, col_major, 16, 4>() &&
                      multiplies<16, 16, 8, precision::tf32, float, col_major, row_major, 4, 4>() &&
                      multiplies<8, 32, 16, signed char, int, row_major, row_major, 4, 16>() &&
                      multiplies<16, 16, 16, unsigned char, int, col_major, col_major, 8, 8>() &&
                      multiplies<8, 8, 4, double, double, row_major, col_major, 1, 1>();
  puts(passed ? "PASS" : "FAIL");
  return !passed;
}
