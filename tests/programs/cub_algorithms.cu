// CUB's device-wide algorithms, on more than one tile each, against the standard library's.
#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>
#include <vector>

#include "expect.h"

#define RUN(algorithm, ...) \
  EXPECT(run([&](void* scratch, size_t& bytes) { return cub::algorithm(scratch, bytes, __VA_ARGS__); }))

template <class T>
T* managed(size_t count) {
  T* data;
  cudaMallocManaged(&data, count * sizeof(T));
  return data;
}

template <class Algorithm>
bool run(Algorithm algorithm) {
  size_t bytes = 0;
  return !algorithm(nullptr, bytes) && !algorithm(managed<char>(bytes), bytes) && !cudaDeviceSynchronize();
}

template <class T>
bool same(const std::vector<T>& want, const T* got) {
  return std::equal(want.begin(), want.end(), got);
}

struct IsOdd {
  __host__ __device__ bool operator()(int x) const { return x & 1; }
};

int main() {
  const int n = 30011;
  int *in = managed<int>(n), *out = managed<int>(n), *lengths = managed<int>(n), *count = managed<int>(1);
  float *real = managed<float>(n), *realOut = managed<float>(n);
  for (int i = 0; i < n; ++i) in[i] = i / 3 * 7919 % 1009, real[i] = (in[i] - 500) * 0.25f;
  std::vector<int> want;

  RUN(DeviceReduce::Sum, in, out, n);
  EXPECT(*out == std::accumulate(in, in + n, 0));
  auto* peak = managed<cub::KeyValuePair<int, float>>(1);
  RUN(DeviceReduce::ArgMax, real, peak, n);
  EXPECT(real + peak->key == std::max_element(real, real + n));

  auto* sums = managed<double>(n);
  std::copy(real, real + n, sums);
  RUN(DeviceScan::InclusiveSum, sums, sums, n);
  std::vector<double> wantSums(real, real + n);
  std::partial_sum(wantSums.begin(), wantSums.end(), wantSums.begin());
  EXPECT(same(wantSums, sums));

  RUN(DeviceSelect::If, in, out, count, n, IsOdd());
  std::copy_if(in, in + n, std::back_inserter(want), IsOdd());
  EXPECT(*count == want.size() && same(want, out));

  RUN(DeviceRunLengthEncode::Encode, in, out, lengths, count, n);
  want.clear();
  for (int i = 0; i < *count; ++i) want.insert(want.end(), lengths[i], out[i]);
  EXPECT(*count == (n + 2) / 3 && want.size() == n && same(want, in));

  RUN(DeviceHistogram::HistogramEven, in, out, 65, 0, 1024, n);
  want.assign(64, 0);
  for (int i = 0; i < n; ++i) ++want[in[i] / 16];
  EXPECT(same(want, out));

  RUN(DeviceRadixSort::SortKeysDescending, real, realOut, n);
  std::vector<float> sorted(real, real + n);
  std::sort(sorted.rbegin(), sorted.rend());
  EXPECT(same(sorted, realOut));
  RUN(DeviceMergeSort::SortKeys, real, n, cuda::std::greater<>());
  EXPECT(same(sorted, real));

  const std::vector<int> bounds = {0, 0, 5, 40, 300, 20000, n};
  int* offsets = managed<int>(bounds.size());
  std::copy(bounds.begin(), bounds.end(), offsets);
  RUN(DeviceSegmentedReduce::Sum, in, out, 6, offsets, offsets + 1);
  for (int i = 0; i < 6; ++i) EXPECT(out[i] == std::accumulate(in + bounds[i], in + bounds[i + 1], 0));
  RUN(DeviceSegmentedSort::SortKeys, in, out, n, 6, offsets, offsets + 1);
  want.assign(in, in + n);
  for (int i = 0; i < 6; ++i) std::sort(want.begin() + bounds[i], want.begin() + bounds[i + 1]);
  EXPECT(same(want, out));

  puts("PASS");
}
