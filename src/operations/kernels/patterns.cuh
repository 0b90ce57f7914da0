#pragma once

#include "common.cuh"

/// A thread goes through a run of the text, and counts the matches that begin there. With `lists`, `counts` is where
/// each run's matches go, as a tag, a begin and an end.
///
/// `patterns` has a tag, an offset in `bytes` and a length for each. Those that start with byte b are the ones from
/// `buckets[b]` to `buckets[b + 1]`.
__global__ void findPatterns(const void* input, unsigned n, const unsigned* buckets, const unsigned* patterns,
                             const unsigned char* bytes, unsigned* counts, unsigned* matches, unsigned lists) {
  const auto* text = static_cast<const unsigned char*>(input);
  const unsigned run = threadIndex();
  if (run * kRun >= n) return;
  unsigned count = lists ? counts[run] : 0;
  for (unsigned begin = run * kRun; begin < min((run + 1) * kRun, n); ++begin) {
    for (unsigned p = buckets[text[begin]]; p < buckets[text[begin] + 1]; ++p) {
      const unsigned offset = patterns[3 * p + 1], length = patterns[3 * p + 2];
      if (length > n - begin) continue;
      unsigned same = 1;
      while (same < length && text[begin + same] == bytes[offset + same]) ++same;
      if (same < length) continue;
      if (lists) {
        matches[3 * count] = patterns[3 * p];
        matches[3 * count + 1] = begin;
        matches[3 * count + 2] = begin + length;
      }
      ++count;
    }
  }
  counts[run] = count;
}
