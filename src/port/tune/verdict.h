#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace rewarp::port {

struct Timing {
  double median = 0;
  /// The standard error of that median, from the samples' interquartile range.
  double error = 0;
};

/// There must be at least one sample.
Timing summarize(std::vector<double> seconds);

/// Whether `a` is faster than `b` by more than their noise explains, and by enough to matter.
bool isClearlyFaster(Timing a, Timing b);

struct Verdict {
  size_t fastest = 0;
  /// The others that cannot be told from it.
  std::vector<size_t> tied;
  /// The fastest is clearly faster than the baseline.
  bool beatsBaseline = false;
  /// The least difference between those two that would count, as a share of the baseline's time.
  double noise = 0;
};

/// The first timing is the baseline's.
Verdict judge(std::span<const Timing> timings);

}  // namespace rewarp::port
