#include "backend/substitute/softmax.h"

#include <algorithm>
#include <bit>
#include <numbers>

namespace rewarp::substitute {
namespace {

/// Within 2 ulp, for an argument that is not positive. It has no branch and no call, so that a loop of it vectorises.
[[gnu::always_inline]] inline float expOfNegative(float x) {
  constexpr float kUnderflow = -104, kRounder = 0x1.8p23F, kLn2High = 0.693359375F, kLn2Low = -2.12194440e-4F;
  x = x < kUnderflow ? kUnderflow : x;
  const float shifted = x * std::numbers::log2e_v<float> + kRounder;
  const float whole = shifted - kRounder;
  const float r = x - whole * kLn2High - whole * kLn2Low;
  const float tail = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)));
  const float series = 1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * tail)));
  // Two steps, because 2^whole may be subnormal.
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127 + 64) << 23) * 0x1p-64F;
}

/// Turns a float's bits into an integer of the same order, whose maximum vectorises, and back. A NaN may win, but makes
/// the sum NaN either way.
[[gnu::always_inline]] inline int32_t ordered(int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); }

#if defined(__x86_64__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
float exponentiateInVectors(float* row, int64_t count, float scale) {
  int32_t highest = INT32_MIN;
  for (int64_t i = 0; i < count; ++i) highest = std::max(highest, ordered(std::bit_cast<int32_t>(row[i] * scale)));
  const auto greatest = std::bit_cast<float>(ordered(highest));
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; ++i) {
    row[i] = expOfNegative(row[i] * scale - greatest);
    sum += row[i];
  }
  return sum;
}

}  // namespace

float exponentiate(float* row, int64_t count, float scale) { return exponentiateInVectors(row, count, scale); }

}  // namespace rewarp::substitute
