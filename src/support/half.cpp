#include "support/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rewarp {
namespace {

uint16_t encode(double value, int fractionBits) {
  if (std::isnan(value)) return 0x7fff;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const int infinity = 0x7fff >> fractionBits << fractionBits;
  const int maxExponent = infinity >> (fractionBits + 1);
  const int minExponent = 1 - maxExponent;
  const int exponent = std::max(static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023, minExponent);
  if (exponent > maxExponent) return sign | infinity;
  // The significand keeps its leading one, which carries into the exponent field; so does rounding up.
  const auto significand = static_cast<int>(std::rint(std::ldexp(std::fabs(value), fractionBits - exponent)));
  return sign | (((exponent - minExponent) << fractionBits) + significand);
}

}  // namespace

uint16_t encodeFloat16(double value) { return encode(value, 10); }

uint16_t encodeBFloat16(double value) { return encode(value, 7); }

float decodeFloat16(uint16_t bits) {
  const uint32_t shifted = (bits & 0x7fffU) << 13;
  const bool finite = (bits & 0x7c00) != 0x7c00;
  const float magnitude =
      finite ? std::bit_cast<float>(shifted) * 0x1p112F : std::bit_cast<float>(shifted | 0x7f800000);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

float decodeBFloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

}  // namespace rewarp
