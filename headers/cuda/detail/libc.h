// The device's part of the C library, then the host's headers that nvcc includes unasked. The order matters: a header
// such as <cstdio> carries into std only the overloads that precede it.
#pragma once

#include <stddef.h>

#include "libm.h"
#include "libm_builtins.h"
#include "ops.h"

// Clang turns a call of printf into one of vprintf.
extern "C" __device__ int printf(const char* format, ...);

[[noreturn]] __device__ inline void __assert_fail(const char* assertion, const char*, unsigned, const char*) {
  __rewarp_trap(assertion);
}

__device__ inline void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
__device__ inline void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

__device__ inline void* malloc(size_t size) { return __rewarp_allocate(size); }
__device__ inline void free(void* address) { __rewarp_free(address); }
__device__ inline long clock() { return __rewarp_clock(); }
__device__ inline long long clock64() { return __rewarp_clock(); }

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <initializer_list>
#include <limits>
#include <new>
#include <utility>
