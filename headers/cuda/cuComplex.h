// Complex numbers, as pairs of floats or doubles.
#pragma once

#include <math.h>

#include "vector_types.h"

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

// Division first scales the divisor, so that its square neither overflows nor underflows.
#define __REWARP_COMPLEX(Complex, Float, suffix)                                                               \
  __host__ __device__ inline Complex make_##Complex(Float real, Float imaginary) { return {real, imaginary}; } \
  __host__ __device__ inline Float cuCreal##suffix(Complex a) { return a.x; }                                  \
  __host__ __device__ inline Float cuCimag##suffix(Complex a) { return a.y; }                                  \
  __host__ __device__ inline Float cuCabs##suffix(Complex a) { return hypot##suffix(a.x, a.y); }               \
  __host__ __device__ inline Complex cuConj##suffix(Complex a) { return {a.x, -a.y}; }                         \
  __host__ __device__ inline Complex cuCadd##suffix(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }   \
  __host__ __device__ inline Complex cuCsub##suffix(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }   \
  __host__ __device__ inline Complex cuCmul##suffix(Complex a, Complex b) {                                    \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                                     \
  }                                                                                                            \
  __host__ __device__ inline Complex cuCfma##suffix(Complex a, Complex b, Complex c) {                         \
    return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x};                                         \
  }                                                                                                            \
  __host__ __device__ inline Complex cuCdiv##suffix(Complex a, Complex b) {                                    \
    Float scale = fmax##suffix(fabs##suffix(b.x), fabs##suffix(b.y));                                          \
    Complex unit = {b.x / scale, -b.y / scale}, product = cuCmul##suffix({a.x / scale, a.y / scale}, unit);    \
    Float square = unit.x * unit.x + unit.y * unit.y;                                                          \
    return {product.x / square, product.y / square};                                                           \
  }

__REWARP_COMPLEX(cuFloatComplex, float, f)
__REWARP_COMPLEX(cuDoubleComplex, double, )
#undef __REWARP_COMPLEX

__host__ __device__ inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
__host__ __device__ inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
__host__ __device__ inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {float(a.x), float(a.y)}; }
