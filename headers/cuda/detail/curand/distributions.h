// Turns each generator's integers into uniform, normal, log-normal and Poisson numbers, spending as many as cuRAND
// does.
#pragma once

#include <math.h>

#include "mrg32k3a.h"
#include "philox.h"
#include "sobol.h"
#include "xorwow.h"

#define CURAND_2POW32_INV (2.3283064e-10f)
#define CURAND_2POW32_INV_DOUBLE (2.3283064365386963e-10)
#define CURAND_2POW53_INV_DOUBLE (1.1102230246251565e-16)
#define CURAND_2PI (6.2831855f)

#define __REWARP_ANY_STATE \
  template <class State>   \
  __host__ __device__
#define __REWARP_INLINE __host__ __device__ inline

// Uniform numbers exclude 0 and include 1.
__REWARP_INLINE float _curand_uniform(unsigned x) { return x * CURAND_2POW32_INV + CURAND_2POW32_INV / 2; }
__REWARP_INLINE float _curand_uniform(unsigned long long x) { return _curand_uniform(unsigned(x >> 32)); }
__REWARP_INLINE double _curand_uniform_double(unsigned x) { return (x + 1.0) * CURAND_2POW32_INV_DOUBLE; }
__REWARP_INLINE double _curand_uniform_double(unsigned long long x) {
  return ((x >> 11) + 0.5) * CURAND_2POW53_INV_DOUBLE;
}
__REWARP_INLINE double _curand_uniform_double_hq(unsigned x, unsigned y) {
  return ((x ^ y * (1ull << 21)) + 0.5) * CURAND_2POW53_INV_DOUBLE;
}

__REWARP_ANY_STATE double curand_uniform_double(State* state) { return _curand_uniform_double(curand(state)); }
__REWARP_INLINE double curand_uniform_double(curandStateXORWOW* state) {
  unsigned x = curand(state);
  return _curand_uniform_double_hq(x, curand(state));
}
__REWARP_INLINE double curand_uniform_double(curandStateMRG32k3a* state) {
  return __rewarp::nextDifference(state) * 2.3283065498378288e-10;
}

__REWARP_ANY_STATE float curand_uniform(State* state) { return _curand_uniform(curand(state)); }
__REWARP_INLINE float curand_uniform(curandStateMRG32k3a* state) { return curand_uniform_double(state); }

__REWARP_INLINE float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  uint4 x = curand4(state);
  return {_curand_uniform(x.x), _curand_uniform(x.y), _curand_uniform(x.z), _curand_uniform(x.w)};
}

__REWARP_INLINE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  uint4 x = curand4(state);
  return {_curand_uniform_double_hq(x.x, x.y), _curand_uniform_double_hq(x.z, x.w)};
}

__REWARP_INLINE double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  double2 a = curand_uniform2_double(state), b = curand_uniform2_double(state);
  return {a.x, a.y, b.x, b.y};
}

namespace __rewarp {

#ifndef __CUDA__
double inverseErfc(double);
#endif

/// Two normal numbers from two uniform ones (Box and Muller, 1958).
__REWARP_INLINE float2 boxMuller(float u, float v) {
  float radius = sqrtf(-2 * logf(u)), angle = v * CURAND_2PI;
  return {radius * sinf(angle), radius * cosf(angle)};
}

__REWARP_INLINE double2 boxMuller(double u, double v) {
  double radius = sqrt(-2 * log(u)), angle = v * (2 * M_PI);
  return {radius * sin(angle), radius * cos(angle)};
}

enum Spare { kNoSpare, kNormalSpare, kLogNormalSpare };

/// The first of a new pair, or the second of the last one if that is of this kind.
template <class Float, class MakePair>
__host__ __device__ Float oneOfPair(int& held, Float& spare, MakePair makePair, Spare kind = kNormalSpare) {
  held = held == kind ? kNoSpare : kind;
  if (held == kNoSpare) return spare;
  auto pair = makePair();
  spare = pair.y;
  return pair.x;
}

/// Pairs would spoil a quasirandom sequence, so it goes through the inverse distribution function, from the nearer
/// tail.
template <class Word>
__host__ __device__ double normalQuantile(Word x) {
  constexpr int kDropped = sizeof(Word) == 8 ? 11 : 0;
  bool upper = x > ~(~Word(0) >> 1);
  double tail = ((Word(upper ? ~x : x) >> kDropped) + 0.5) / ((~Word(0) >> kDropped) + 1.0);
  return (upper ? M_SQRT2 : -M_SQRT2) * inverseErfc(2 * tail);
}

/// Multiplies uniform numbers until the product is small enough (Knuth, section 3.4.1).
__REWARP_ANY_STATE unsigned poissonByProduct(State* state, float lambda) {
  unsigned count = 0;
  for (float product = expf(lambda); (product *= curand_uniform(state)) > 1;) ++count;
  return count;
}

/// W. Hormann, "The transformed rejection method for generating Poisson random variables" (1993).
__REWARP_ANY_STATE unsigned poissonByRejection(State* state, double lambda) {
  double b = 0.931 + 2.53 * sqrt(lambda), a = 0.02483 * b - 0.059;
  while (true) {
    double u = curand_uniform_double(state) - 0.5, v = curand_uniform_double(state), edge = 0.5 - fabs(u);
    double k = floor((2 * a / edge + b) * u + lambda + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (edge < 0.013 && v > edge)) continue;
    double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (log(height) <= k * log(lambda) - lambda - lgamma(k + 1)) return k;
  }
}

}  // namespace __rewarp

__REWARP_ANY_STATE float2 curand_normal2(State* state) {
  float u = curand_uniform(state);
  return __rewarp::boxMuller(u, curand_uniform(state));
}

__REWARP_ANY_STATE double2 curand_normal2_double(State* state) {
  double u = curand_uniform_double(state);
  return __rewarp::boxMuller(u, curand_uniform_double(state));
}

__REWARP_INLINE double2 curand_normal2_double(curandStatePhilox4_32_10* state) {
  double2 u = curand_uniform2_double(state);
  return __rewarp::boxMuller(u.x, u.y);
}

__REWARP_INLINE float4 curand_normal4(curandStatePhilox4_32_10* state) {
  float4 u = curand_uniform4(state);
  float2 a = __rewarp::boxMuller(u.x, u.y), b = __rewarp::boxMuller(u.z, u.w);
  return {a.x, a.y, b.x, b.y};
}

__REWARP_INLINE double4 curand_normal4_double(curandStatePhilox4_32_10* state) {
  double2 a = curand_normal2_double(state), b = curand_normal2_double(state);
  return {a.x, a.y, b.x, b.y};
}

__REWARP_ANY_STATE float curand_normal(State* state) {
  return __rewarp::oneOfPair(state->boxmuller_flag, state->boxmuller_extra, [=] { return curand_normal2(state); });
}

__REWARP_ANY_STATE double curand_normal_double(State* state) {
  return __rewarp::oneOfPair(state->boxmuller_flag_double, state->boxmuller_extra_double,
                             [=] { return curand_normal2_double(state); });
}

__REWARP_INLINE double curand_normal_double(curandStateSobol32* state) {
  return __rewarp::normalQuantile(curand(state));
}
__REWARP_INLINE double curand_normal_double(curandStateSobol64* state) {
  return __rewarp::normalQuantile(curand(state));
}
__REWARP_INLINE float curand_normal(curandStateSobol32* state) { return curand_normal_double(state); }
__REWARP_INLINE float curand_normal(curandStateSobol64* state) {
  return __rewarp::normalQuantile(unsigned(curand(state) >> 32));
}

#define __REWARP_QUASI_LOG_NORMAL(State, suffix, Float, exp)                                \
  __REWARP_INLINE Float curand_log_normal##suffix(State* state, Float mean, Float stddev) { \
    return exp(mean + stddev * curand_normal##suffix(state));                               \
  }

// As in cuRAND, the spare of a pair keeps the mean and deviation that it was made with.
#define __REWARP_LOG_NORMAL(suffix, Float, exp)                                                                      \
  __REWARP_ANY_STATE Float##2 curand_log_normal2##suffix(State* state, Float mean, Float stddev) {                   \
    Float##2 z = curand_normal2##suffix(state);                                                                      \
    return {exp(mean + stddev * z.x), exp(mean + stddev * z.y)};                                                     \
  }                                                                                                                  \
  __REWARP_ANY_STATE Float curand_log_normal##suffix(State* state, Float mean, Float stddev) {                       \
    return __rewarp::oneOfPair(                                                                                      \
        state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,                                               \
        [=] { return curand_log_normal2##suffix(state, mean, stddev); }, __rewarp::kLogNormalSpare);                 \
  }                                                                                                                  \
  __REWARP_INLINE Float##4 curand_log_normal4##suffix(curandStatePhilox4_32_10* state, Float mean, Float stddev) {   \
    Float##4 z = curand_normal4##suffix(state);                                                                      \
    return {exp(mean + stddev * z.x), exp(mean + stddev * z.y), exp(mean + stddev * z.z), exp(mean + stddev * z.w)}; \
  }                                                                                                                  \
  __REWARP_QUASI_LOG_NORMAL(curandStateSobol32, suffix, Float, exp)                                                  \
  __REWARP_QUASI_LOG_NORMAL(curandStateSobol64, suffix, Float, exp)
__REWARP_LOG_NORMAL(, float, expf)
__REWARP_LOG_NORMAL(_double, double, exp)
#undef __REWARP_QUASI_LOG_NORMAL
#undef __REWARP_LOG_NORMAL

__REWARP_ANY_STATE unsigned curand_poisson(State* state, double lambda) {
  if (lambda < 64) return __rewarp::poissonByProduct(state, lambda);
  if (lambda <= 4000) return __rewarp::poissonByRejection(state, lambda);
  return sqrt(lambda) * curand_normal_double(state) + lambda + 0.5;
}

__REWARP_INLINE uint4 curand_poisson4(curandStatePhilox4_32_10* state, double lambda) {
  return {curand_poisson(state, lambda), curand_poisson(state, lambda), curand_poisson(state, lambda),
          curand_poisson(state, lambda)};
}

#undef __REWARP_ANY_STATE
#undef __REWARP_INLINE
