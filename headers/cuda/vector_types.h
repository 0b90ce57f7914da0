// The built-in vector types, their make_ functions, and dim3.
#pragma once

#include "host_defines.h"

// Two or four elements are aligned to their whole size, up to 16 bytes. One or three are aligned as an element is.
#define __REWARP_VECTORS(name, Element)                                                                    \
  struct name##1 { Element x; };                                                                           \
  struct __align__(2 * sizeof(Element)) name##2 { Element x, y; };                                         \
  struct name##3 { Element x, y, z; };                                                                     \
  struct __align__(sizeof(Element) < 4 ? 4 * sizeof(Element) : 16) name##4 { Element x, y, z, w; };        \
  __host__ __device__ inline name##1 make_##name##1(Element x) { return {x}; }                             \
  __host__ __device__ inline name##2 make_##name##2(Element x, Element y) { return {x, y}; }               \
  __host__ __device__ inline name##3 make_##name##3(Element x, Element y, Element z) { return {x, y, z}; } \
  __host__ __device__ inline name##4 make_##name##4(Element x, Element y, Element z, Element w) { return {x, y, z, w}; }

__REWARP_VECTORS(char, signed char)
__REWARP_VECTORS(uchar, unsigned char)
__REWARP_VECTORS(short, short)
__REWARP_VECTORS(ushort, unsigned short)
__REWARP_VECTORS(int, int)
__REWARP_VECTORS(uint, unsigned)
__REWARP_VECTORS(long, long)
__REWARP_VECTORS(ulong, unsigned long)
__REWARP_VECTORS(longlong, long long)
__REWARP_VECTORS(ulonglong, unsigned long long)
__REWARP_VECTORS(float, float)
__REWARP_VECTORS(double, double)
#undef __REWARP_VECTORS

struct dim3 {
  unsigned x, y, z;

  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
};
