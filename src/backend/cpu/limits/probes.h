#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace rewarp::cpu {

/// Every span that a probe gets is aligned to this many bytes, and `sum` and `copy` take a multiple of it.
inline constexpr size_t kProbeGranule = 256;

/// Loops that each saturate one part of a core, written for one instruction set. They owe nothing to rewarp's compiler.
struct Probes {
  std::string_view instructions;
  /// As many floats as the registers have room for.
  size_t floatsInFlight;
  /// Does `x += x * scale` on each of that many floats, `rounds` times. That form needs no copy on any processor.
  void (*multiplyAdd)(float* values, float scale, uint64_t rounds);
  float (*sum)(std::span<const float> values);
  /// Its stores bypass the caches.
  void (*copy)(std::span<const float> from, float* to);
};

/// Those that this processor can run, the widest first.
std::vector<Probes> supportedProbes();

}  // namespace rewarp::cpu
