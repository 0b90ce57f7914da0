// The functions that CUDA adds to C's maths library.
#pragma once

#include "libc.h"
#include "ops.h"

// The fast intrinsics are the ordinary functions, which are within their error bounds.
__device__ inline float __expf(float x) { return expf(x); }
__device__ inline float __exp10f(float x) { return exp10f(x); }
__device__ inline float __logf(float x) { return logf(x); }
__device__ inline float __log2f(float x) { return log2f(x); }
__device__ inline float __log10f(float x) { return log10f(x); }
__device__ inline float __sinf(float x) { return sinf(x); }
__device__ inline float __cosf(float x) { return cosf(x); }
__device__ inline float __tanf(float x) { return tanf(x); }
__device__ inline float __tanhf(float x) { return tanhf(x); }
__device__ inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
// As CUDA defines it. Unlike `powf`, that is NaN for any negative base, and for 0 to the 0.
__device__ inline float __powf(float x, float y) { return exp2f(y * log2f(x)); }
__device__ inline float __fdividef(float x, float y) { return x / y; }
__device__ inline float fdividef(float x, float y) { return x / y; }
__device__ inline double fdivide(double x, double y) { return x / y; }
__device__ inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

#define __REWARP_CLASSIFICATION(Float, suffix)                            \
  __device__ inline int __isnan##suffix(Float x) { return isnan(x); }     \
  __device__ inline int __isinf##suffix(Float x) { return isinf(x); }     \
  __device__ inline int finite##suffix(Float x) { return isfinite(x); }   \
  __device__ inline int __finite##suffix(Float x) { return isfinite(x); } \
  __device__ inline int __signbit##suffix(Float x) { return signbit(x); }

__REWARP_CLASSIFICATION(float, f)
__REWARP_CLASSIFICATION(double, )
#undef __REWARP_CLASSIFICATION

namespace __rewarp {

template <class Float>
__host__ __device__ Float inverseRoot(Float x) {
#ifdef __CUDA_ARCH__
  return __rewarp_rsqrt(x);
#else
  return 1 / sqrt(x);
#endif
}

/// A constant as the sum of two floats or two doubles.
template <class Float>
struct Split {
  Float high, low;

  __host__ __device__ constexpr Split(double high, double low) : high(high), low((high - Float(high)) + low) {}
};

/// sin(pi x) for x in [-1/2, 1/2].
template <class Float>
__host__ __device__ Float sineOfHalfTurns(Float x) {
  constexpr Split<Float> kPi(M_PI, 1.2246467991473532e-16);
  return sin(fma(x, kPi.high, x * kPi.low));
}

template <class Float>
__host__ __device__ Float sinPi(Float x) {
  Float turn = x - 2 * rint(x / 2), angle = fmin(fabs(turn), 1 - fabs(turn));
  return copysign(sineOfHalfTurns(angle), angle == 0 ? x : turn);
}

template <class Float>
__host__ __device__ Float cosPi(Float x) {
  return sineOfHalfTurns(Float(0.5) - fabs(x - 2 * rint(x / 2)));
}

/// The tail magnifies the rounding of x / sqrt(2) by x * x, which a first-order term takes back.
template <class Float>
__host__ __device__ Float normalDistribution(Float x) {
  constexpr Split<Float> kScale(M_SQRT1_2, -4.833646656726457e-17);
  Float z = -x * kScale.high, error = fma(-x, kScale.high, -z) - x * kScale.low;
  return erfc(z) * (z > 1 && z < 30 ? Float(0.5) - z * error : Float(0.5));
}

/// exp(x * x) * erfc(x). Where erfc nears underflow, its asymptotic series is already exact.
__host__ __device__ inline double scaledErfc(double x) {
  if (x < -27) return INFINITY;
  double square = x * x;
  if (x < 20) return exp(square) * erfc(x) * (1 + fma(x, x, -square));
  double series = 1;
  for (int k = 15; k > 0; k -= 2) series = 1 - k * series * (0.5 / square);
  return series * (M_2_SQRTPI / 2) / x;
}

/// The inverse of erf on [-1/2, 1/2], by Newton's method from two terms of its series.
__host__ __device__ inline double inverseErfNearZero(double y) {
  double x = y * (1 + M_PI / 12 * y * y) / M_2_SQRTPI;
  for (int step = 0; step < 3; ++step) x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
  return copysign(x, y);
}

/// The inverse of erfc on [0, 1/2], by Newton's method on its logarithm from Winitzki's approximation.
__host__ __device__ inline double inverseErfcNearZero(double q) {
  constexpr double kFit = 0.147;
  double w = -log(q * (2 - q)), t = M_2_PI / kFit - w / 2, x = sqrt(sqrt(t * t + w / kFit) - t), target = log(q);
  for (int step = 0; step < 3; ++step) {
    double scaled = scaledErfc(x);
    x += (log(scaled) - fma(x, x, target)) * scaled / M_2_SQRTPI;
  }
  return q == 0 ? INFINITY : x;
}

__host__ __device__ inline double inverseErf(double y) {
  return fabs(y) <= 0.5 ? inverseErfNearZero(y) : copysign(inverseErfcNearZero(1 - fabs(y)), y);
}

__host__ __device__ inline double inverseErfc(double q) {
  return fabs(1 - q) < 0.5 ? inverseErfNearZero(1 - q) : copysign(inverseErfcNearZero(fmin(q, 2 - q)), 1 - q);
}

template <class Float>
__device__ double euclideanNorm(int count, const Float* values, double scale = 1) {
  double length = 0;
  for (int i = 0; i < count; ++i) length = hypot(length, values[i] * scale);
  return length;
}

/// `norm(scale)` is the norm of the values times `scale`. One that overflows may still have a subnormal reciprocal.
template <class Float, class Norm>
__device__ Float reciprocalOf(Norm norm) {
  constexpr Float kSmall = 0x1p-16;
  const Float length = norm(Float(1));
  return isinf(length) ? kSmall / Float(norm(kSmall)) : 1 / length;
}

}  // namespace __rewarp

// The host has these too. They are templates so that they give way to a C library that has the same names.
#define __REWARP_EXTRA(name, result)           \
  template <class = void>                      \
  __host__ __device__ float name##f(float x) { \
    return result;                             \
  }                                            \
  template <class = void>                      \
  __host__ __device__ float name(float x) {    \
    return result;                             \
  }                                            \
  template <class = void>                      \
  __host__ __device__ double name(double x) {  \
    return result;                             \
  }

__REWARP_EXTRA(rsqrt, __rewarp::inverseRoot(x))
__REWARP_EXTRA(rcbrt, 1 / cbrt(x))
__REWARP_EXTRA(sinpi, __rewarp::sinPi(x))
__REWARP_EXTRA(cospi, __rewarp::cosPi(x))
__REWARP_EXTRA(erfcx, __rewarp::scaledErfc(x))
__REWARP_EXTRA(erfinv, __rewarp::inverseErf(x))
__REWARP_EXTRA(erfcinv, __rewarp::inverseErfc(x))
__REWARP_EXTRA(normcdf, __rewarp::normalDistribution(x))
__REWARP_EXTRA(normcdfinv, 0 - M_SQRT2 * __rewarp::inverseErfc(2.0 * x))
#undef __REWARP_EXTRA

#define __REWARP_SINCOSPI(name, Float)                                        \
  __host__ __device__ inline void name(Float x, Float* sine, Float* cosine) { \
    *sine = __rewarp::sinPi(x), *cosine = __rewarp::cosPi(x);                 \
  }

__REWARP_SINCOSPI(sincospif, float)
__REWARP_SINCOSPI(sincospi, float)
__REWARP_SINCOSPI(sincospi, double)
#undef __REWARP_SINCOSPI

#define __REWARP_NORMS(Float, suffix)                                                                          \
  __device__ inline Float norm3d##suffix(Float x, Float y, Float z) { return hypot(hypot(x, y), z); }          \
  __device__ inline Float norm4d##suffix(Float x, Float y, Float z, Float w) {                                 \
    return hypot(hypot(x, y), hypot(z, w));                                                                    \
  }                                                                                                            \
  __device__ inline Float norm##suffix(int count, const Float* values) {                                       \
    return __rewarp::euclideanNorm(count, values);                                                             \
  }                                                                                                            \
  __device__ inline Float rhypot##suffix(Float x, Float y) {                                                   \
    return __rewarp::reciprocalOf<Float>([=](Float s) { return hypot(s * x, s * y); });                        \
  }                                                                                                            \
  __device__ inline Float rnorm3d##suffix(Float x, Float y, Float z) {                                         \
    return __rewarp::reciprocalOf<Float>([=](Float s) { return norm3d##suffix(s * x, s * y, s * z); });        \
  }                                                                                                            \
  __device__ inline Float rnorm4d##suffix(Float x, Float y, Float z, Float w) {                                \
    return __rewarp::reciprocalOf<Float>([=](Float s) { return norm4d##suffix(s * x, s * y, s * z, s * w); }); \
  }                                                                                                            \
  __device__ inline Float rnorm##suffix(int count, const Float* values) {                                      \
    return __rewarp::reciprocalOf<Float>([=](Float s) { return __rewarp::euclideanNorm(count, values, s); });  \
  }

__REWARP_NORMS(float, f)
__REWARP_NORMS(double, )
#undef __REWARP_NORMS
