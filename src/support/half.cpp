#include "support/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rewarp {
namespace {

/// `overflow` holds the bits that follow those of the greatest number.
int encode(double value, int exponentBits, int fractionBits, int overflow) {
  const int signBit = 1 << (exponentBits + fractionBits);
  if (std::isnan(value)) return signBit - 1;
  const int sign = std::signbit(value) ? signBit : 0;
  const int bias = (1 << (exponentBits - 1)) - 1;
  const int minExponent = 1 - bias;
  const int exponent = std::max(static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023, minExponent);
  if (exponent > bias + 1) return sign | overflow;
  // The significand keeps its leading one, which carries into the exponent field; so does rounding up.
  const auto significand = static_cast<int>(std::rint(std::ldexp(std::fabs(value), fractionBits - exponent)));
  return sign | std::min(((exponent - minExponent) << fractionBits) + significand, overflow);
}

}  // namespace

uint16_t encodeFloat16(double value) { return encode(value, 5, 10, 0x7c00); }

uint16_t encodeBFloat16(double value) { return encode(value, 8, 7, 0x7f80); }

uint8_t encodeFloat8E4M3(double value) { return encode(value, 4, 3, 0x7f); }

uint8_t encodeFloat8E5M2(double value) { return encode(value, 5, 2, 0x7c); }

float decodeFloat16(uint16_t bits) {
  const uint32_t shifted = (bits & 0x7fffU) << 13;
  const bool finite = (bits & 0x7c00) != 0x7c00;
  const float magnitude =
      finite ? std::bit_cast<float>(shifted) * 0x1p112F : std::bit_cast<float>(shifted | 0x7f800000);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

float decodeBFloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

float decodeFloat8E4M3(uint8_t bits) {
  return (bits & 0x7f) == 0x7f ? NAN : decodeFloat16((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

float decodeFloat8E5M2(uint8_t bits) { return decodeFloat16(bits << 8); }

}  // namespace rewarp
