#pragma once

#include "device_types.h"

inline half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(half, bits); }
inline float __half2float(half x) { return static_cast<float>(x); }
/// As in the default mode, which does not saturate.
inline half __float2half(float x) { return static_cast<half>(x); }
