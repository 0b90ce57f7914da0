#pragma once

#include <cstdint>
#include <string>

namespace rewarp::cpu {

/// The most that this machine was seen to do, on the threads that a launch uses.
struct Limits {
  uint32_t threads = 0;
  std::string instructions;  ///< The widest set that the processor has, such as "AVX2".
  /// In single precision, where a multiply-add counts twice.
  double gigaflops = 0;
  /// Both are for more memory than the caches hold. A copy counts the bytes read and the bytes written.
  double readGigabytes = 0;
  double copyGigabytes = 0;
  bool cacheHit = false;
};

/// Measures them, in about half a second, and keeps them in the cache for this processor and number of threads.
Limits measureLimits();

/// Those in the cache, else new ones.
Limits knownLimits();

}  // namespace rewarp::cpu
