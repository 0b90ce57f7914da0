#pragma once

#include <cstdint>

namespace rewarp {

/// The two 16-bit formats, held as bits. Encoding rounds once, to nearest even; a NaN becomes 0x7fff, as on the GPU.
uint16_t encodeFloat16(double value);
uint16_t encodeBFloat16(double value);
float decodeFloat16(uint16_t bits);
float decodeBFloat16(uint16_t bits);

}  // namespace rewarp
