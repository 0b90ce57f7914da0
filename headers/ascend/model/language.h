// What the vendor's compiler gives a .asc file with no #include. The model puts it before each one.
#pragma once

#include "launch.h"

// These three count only when the file is parsed as CUDA, to find calls between the host's code and the device's.
#define __global__ __attribute__((global))
#define __aicore__ __attribute__((device))
#define __host__ __attribute__((host))

#define __gm__
#define __kfc_workspace__
#define GM_ADDR uint8_t*

// In SIMT code this declares shared memory, so simt_api defines it anew.
#define __ubuf__

// A launch learns the kind of a kernel from the section that holds it.
#define __vector__ __attribute__((section("ascend_vector")))
#define __cube__ __attribute__((section("ascend_cube")))
#define __mix__(cubes, vectors) __attribute__((section("ascend_mix_" #cubes "_" #vectors)))

using half = _Float16;

/// Only the 950's scalar unit converts it.
struct bfloat16_t {
  uint16_t bits;

  bfloat16_t() = default;
#if __NPU_ARCH__ == 3510
  __host__ __aicore__ bfloat16_t(float value) {
    const auto wide = __builtin_bit_cast(uint32_t, value);
    bits = value != value ? 0x7fff : static_cast<uint16_t>((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
  __host__ __aicore__ operator float() const { return __builtin_bit_cast(float, static_cast<uint32_t>(bits) << 16); }
#endif
};

extern "C" __attribute__((weak)) const int ascend_model_architecture = __NPU_ARCH__;
