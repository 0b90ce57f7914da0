#pragma once

#include <cstdint>

namespace rewarp {

/// The two 16-bit formats, held as bits. Encoding rounds once, to nearest even; a NaN becomes 0x7fff, as on the GPU.
uint16_t encodeFloat16(double value);
uint16_t encodeBFloat16(double value);
float decodeFloat16(uint16_t bits);
float decodeBFloat16(uint16_t bits);

/// The two 8-bit formats, likewise. E4M3 has no infinity, so it overflows to NaN.
uint8_t encodeFloat8E4M3(double value);
uint8_t encodeFloat8E5M2(double value);
float decodeFloat8E4M3(uint8_t bits);
float decodeFloat8E5M2(uint8_t bits);

}  // namespace rewarp
