#pragma once

#include "common.cuh"

// Keys are sorted as ranks: unsigned numbers in the same order, one for each pattern of bits. The floats are turned
// so that -inf is 0, which puts the NaNs of both signs last.
constexpr unsigned kSign = 0x80000000, kNegativeNans = 0x007fffff;

__global__ void keysToRanks(unsigned type, const void* keys, unsigned* ranks, unsigned n) {
  const unsigned i = threadIndex();
  if (i >= n) return;
  const unsigned key = static_cast<const unsigned*>(keys)[i];
  ranks[i] = type == kUnsigned ? key
             : type == kSigned ? key ^ kSign
                               : (key & kSign ? ~key : key ^ kSign) - kNegativeNans;
}

__global__ void ranksToKeys(unsigned type, const unsigned* ranks, void* keys, unsigned n) {
  const unsigned i = threadIndex();
  if (i >= n) return;
  const unsigned rank = ranks[i], turned = rank + kNegativeNans;
  static_cast<unsigned*>(keys)[i] = type == kUnsigned ? rank
                                    : type == kSigned ? rank ^ kSign
                                    : turned & kSign  ? turned ^ kSign
                                                      : ~turned;
}

/// One rank from each of `count` equal stretches, at a place that varies, so that no period in the data fools it.
__global__ void sampleRanks(const unsigned* ranks, unsigned n, unsigned* sample, unsigned count) {
  const unsigned i = threadIndex(), stretch = n / count;
  if (i < count) sample[i] = ranks[i * stretch + (i * 2654435761u >> 7) % stretch];
}

__global__ void countDescents(const unsigned* ranks, unsigned n, unsigned* descents) {
  const unsigned i = threadIndex();
  if (i + 1 < n && ranks[i] > ranks[i + 1]) atomicAdd(descents, 1);
}

/// The first index of the sorted range whose element is above `value`, or equals it if `stopsAtEqual`.
__device__ inline unsigned search(const unsigned* sorted, unsigned low, unsigned high, unsigned value,
                                  bool stopsAtEqual) {
  while (low < high) {
    const unsigned middle = low + (high - low) / 2;
    if (sorted[middle] > value || (stopsAtEqual && sorted[middle] == value)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// Merges pairs of sorted runs: a rank moves up by the number of those in the other run that go before it.
__global__ void mergeRuns(const unsigned* from, unsigned* to, unsigned n, unsigned width) {
  const unsigned i = threadIndex();
  if (i >= n) return;
  const unsigned own = i / width * width, other = min(own ^ width, n);
  const unsigned before = search(from, other, min(other + width, n), from[i], own < other) - other;
  to[min(own, other) + (i - own) + before] = from[i];
}

__global__ void fillZeros(unsigned* counts, unsigned n) {
  const unsigned i = threadIndex();
  if (i < n) counts[i] = 0;
}

__global__ void countRanks(const unsigned* ranks, unsigned n, unsigned lowest, unsigned* counts) {
  const unsigned i = threadIndex();
  if (i < n) atomicAdd(&counts[ranks[i] - lowest], 1);
}

/// `ends` has, for each rank from the lowest, how many are at most that.
__global__ void expandCounts(const unsigned* ends, unsigned range, unsigned lowest, unsigned* ranks, unsigned n) {
  const unsigned i = threadIndex();
  if (i < n) ranks[i] = lowest + search(ends, 0, range, i, false);
}

/// A thread goes through a run, and has a counter for each digit. They are laid out by digit and then by run, so that
/// their scan gives where each rank goes. Without `scatters`, it only counts.
__global__ void radixPass(const unsigned* from, unsigned* to, unsigned n, unsigned lowest, unsigned shift,
                          unsigned* counters, unsigned runs, unsigned scatters) {
  const unsigned run = threadIndex();
  if (run >= runs) return;
  for (unsigned i = run * kRun; i < min((run + 1) * kRun, n); ++i) {
    const unsigned rank = from[i];
    const unsigned place = counters[((rank - lowest) >> shift) % kDigits * runs + run]++;
    if (scatters) to[place] = rank;
  }
}
