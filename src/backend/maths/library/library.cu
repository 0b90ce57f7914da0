// A kernel for each op and type, named as in `exp_f32`.

// The functions count on every rounding that they spell, and fuse only through mulAdd.
#pragma clang fp contract(off)

#include "algebraic.cuh"
#include "error_function.cuh"
#include "exponential.cuh"
#include "fma.cuh"
#include "gamma.cuh"
#include "hyperbolic.cuh"
#include "inverse_trigonometric.cuh"
#include "logarithm.cuh"
#include "power.cuh"
#include "remainder.cuh"
#include "trigonometric.cuh"

#define UNARY(name)                                                                     \
  extern "C" __global__ void name##_f32(float x, float* out) { *out = maths::name(x); } \
  extern "C" __global__ void name##_f64(double x, double* out) { *out = maths::name(x); }

#define BINARY(name)                                                                                \
  extern "C" __global__ void name##_f32(float x, float y, float* out) { *out = maths::name(x, y); } \
  extern "C" __global__ void name##_f64(double x, double y, double* out) { *out = maths::name(x, y); }

UNARY(rsqrt)
UNARY(cbrt)
UNARY(exp)
UNARY(exp2)
UNARY(exp10)
UNARY(expm1)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(erf)
UNARY(erfc)
UNARY(lgamma)
UNARY(tgamma)
BINARY(pow)
BINARY(atan2)
BINARY(hypot)
BINARY(fmod)
BINARY(remainder)

extern "C" __global__ void fma_f64(double x, double y, double z, double* out) { *out = maths::fmaInIntegers(x, y, z); }
