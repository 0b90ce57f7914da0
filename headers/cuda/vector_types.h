// The built-in vector types, their make_ functions, and dim3.
#pragma once

#include "host_defines.h"

#ifdef __cplusplus
#define __REWARP_MAKE(name, parameters, ...) \
  __host__ __device__ inline name make_##name parameters { return {__VA_ARGS__}; }
#else
#define __REWARP_MAKE(name, parameters, ...) \
  static __inline__ name make_##name parameters { return (name){__VA_ARGS__}; }
#endif

// Two or four elements are aligned to their whole size, up to 16 bytes. One or three are aligned as an element is.
// clang-format off
#define __REWARP_VECTORS(name, Element)                                                                             \
  typedef struct name##1 { Element x; } name##1;                                                                    \
  typedef struct __align__(2 * sizeof(Element)) name##2 { Element x, y; } name##2;                                  \
  typedef struct name##3 { Element x, y, z; } name##3;                                                              \
  typedef struct __align__(sizeof(Element) < 4 ? 4 * sizeof(Element) : 16) name##4 { Element x, y, z, w; } name##4; \
  __REWARP_MAKE(name##1, (Element x), x)                                                                            \
  __REWARP_MAKE(name##2, (Element x, Element y), x, y)                                                              \
  __REWARP_MAKE(name##3, (Element x, Element y, Element z), x, y, z)                                                \
  __REWARP_MAKE(name##4, (Element x, Element y, Element z, Element w), x, y, z, w)
// clang-format on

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
#undef __REWARP_MAKE

typedef struct dim3 {
  unsigned x, y, z;

#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
