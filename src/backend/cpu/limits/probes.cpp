#include "backend/cpu/limits/probes.h"

#include <algorithm>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace rewarp::cpu {
namespace {

using Float4 = float __attribute__((vector_size(16)));

template <typename Vector>
constexpr size_t kLanes = sizeof(Vector) / sizeof(float);

/// Independent chains hide the latency of an FMA. These fit in 16 and in 32 registers.
constexpr size_t kFewChains = 12;
constexpr size_t kManyChains = 24;
/// A core fetches faster along several streams than along one.
constexpr size_t kStreams = 4;

// The templates are inlined so that they take on the instruction set of their caller.
template <typename Vector, size_t kChains>
[[gnu::always_inline]] inline void multiplyAdd(float* values, float scale, uint64_t rounds) {
  Vector chains[kChains];
  auto* vectors = reinterpret_cast<Vector*>(values);
#pragma GCC unroll 32
  for (size_t i = 0; i < kChains; ++i) chains[i] = vectors[i];
  for (uint64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 32
    for (size_t i = 0; i < kChains; ++i) chains[i] += chains[i] * scale;
  }
#pragma GCC unroll 32
  for (size_t i = 0; i < kChains; ++i) vectors[i] = chains[i];
}

template <typename Vector>
[[gnu::always_inline]] inline float sum(std::span<const float> values) {
  const auto* vectors = reinterpret_cast<const Vector*>(values.data());
  const size_t length = values.size() / kLanes<Vector> / kStreams;
  Vector sums[kStreams] = {};
  for (size_t i = 0; i < length; ++i) {
#pragma GCC unroll 32
    for (size_t stream = 0; stream < kStreams; ++stream) sums[stream] += vectors[stream * length + i];
  }
  const Vector lanes = sums[0] + sums[1] + sums[2] + sums[3];
  float total = 0;
  for (size_t lane = 0; lane < kLanes<Vector>; ++lane) total += lanes[lane];
  return total;
}

#if defined(__x86_64__)

using Float8 = float __attribute__((vector_size(32)));
using Float16 = float __attribute__((vector_size(64)));

[[gnu::target("avx512f")]] void multiplyAddAvx512(float* values, float scale, uint64_t rounds) {
  multiplyAdd<Float16, kManyChains>(values, scale, rounds);
}

[[gnu::target("avx2,fma")]] void multiplyAddAvx2(float* values, float scale, uint64_t rounds) {
  multiplyAdd<Float8, kFewChains>(values, scale, rounds);
}

[[gnu::target("avx512f")]] float sumAvx512(std::span<const float> values) { return sum<Float16>(values); }

[[gnu::target("avx2")]] float sumAvx2(std::span<const float> values) { return sum<Float8>(values); }

[[gnu::target("avx512f")]] void copyAvx512(std::span<const float> from, float* to) {
  for (size_t i = 0; i < from.size(); i += kLanes<Float16>) _mm512_stream_ps(to + i, _mm512_load_ps(&from[i]));
  _mm_sfence();
}

[[gnu::target("avx2")]] void copyAvx2(std::span<const float> from, float* to) {
  for (size_t i = 0; i < from.size(); i += kLanes<Float8>) _mm256_stream_ps(to + i, _mm256_load_ps(&from[i]));
  _mm_sfence();
}

void copySse2(std::span<const float> from, float* to) {
  for (size_t i = 0; i < from.size(); i += kLanes<Float4>) _mm_stream_ps(to + i, _mm_load_ps(&from[i]));
  _mm_sfence();
}

#else

/// Arm's cores notice a long run of stores, and bypass the caches unasked.
void copyNeon(std::span<const float> from, float* to) { std::ranges::copy(from, to); }

#endif

}  // namespace

std::vector<Probes> supportedProbes() {
  std::vector<Probes> probes;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) {
    probes.push_back({"AVX-512", kManyChains * kLanes<Float16>, multiplyAddAvx512, sumAvx512, copyAvx512});
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    probes.push_back({"AVX2", kFewChains * kLanes<Float8>, multiplyAddAvx2, sumAvx2, copyAvx2});
  }
  probes.push_back({"SSE2", kFewChains * kLanes<Float4>, multiplyAdd<Float4, kFewChains>, sum<Float4>, copySse2});
#else
  probes.push_back({"NEON", kManyChains * kLanes<Float4>, multiplyAdd<Float4, kManyChains>, sum<Float4>, copyNeon});
#endif
  return probes;
}

}  // namespace rewarp::cpu
