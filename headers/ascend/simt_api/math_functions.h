// The functions on floats are the C library's, but for those that the vendor says behave otherwise.
#pragma once

#include <math.h>

#include "device_types.h"

namespace ascend_model::simt {

inline float flush(float x) { return __builtin_fabsf(x) < 0x1p-126f ? __builtin_copysignf(0, x) : x; }
inline float flushing(float (*function)(float), float x) { return flush(function(flush(x))); }

inline float within(const char* name, float (*function)(float), float x, float lowest, float highest) {
  if (x < lowest || x > highest) trap("simt_domain", "%s gets a value outside the range that the chip supports", name);
  return function(x);
}

/// A number wins over NaN, and -0 is below +0.
inline float lesser(float x, float y) { return x < y || y != y || (x == y && __builtin_signbit(x)) ? x : y; }
inline float greater(float x, float y) { return x > y || y != y || (x == y && __builtin_signbit(y)) ? x : y; }

}  // namespace ascend_model::simt

inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(ascend_model::simt::flush(x)); }

#define expf(x) ::ascend_model::simt::flushing(expf, x)
#define exp2f(x) ::ascend_model::simt::flushing(exp2f, x)
#define exp10f(x) ::ascend_model::simt::flushing(exp10f, x)
#define expm1f(x) ::ascend_model::simt::flushing(expm1f, x)
#define sqrtf(x) ::ascend_model::simt::flushing(sqrtf, x)
#define sinhf(x) ::ascend_model::simt::within("sinhf", sinhf, x, -89.4f, 89.4f)
#define coshf(x) ::ascend_model::simt::within("coshf", coshf, x, -89.4f, 89.4f)
#define asinhf(x) ::ascend_model::simt::within("asinhf", asinhf, x, -65504, 65504)
#define acoshf(x) ::ascend_model::simt::within("acoshf", acoshf, x, 1, 65504)
#define fminf(x, y) ::ascend_model::simt::lesser(x, y)
#define fmaxf(x, y) ::ascend_model::simt::greater(x, y)
#define copysignf(x, y) __builtin_copysignf(x, (y) >= 0 ? 1.0f : -1.0f)
