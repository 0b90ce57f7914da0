#include "backend/ascendc/model/chip/numbers.h"

#include <algorithm>
#include <cmath>

namespace ascend_model {
namespace {

using AscendC::RoundMode;

struct Format {
  int fractionBits;
  int exponentBits;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t infinity() const { return ((uint64_t{1} << exponentBits) - 1) << fractionBits; }
  uint64_t sign() const { return uint64_t{1} << (exponentBits + fractionBits); }
};

Format formatOf(Type type) {
  if (type == Type::Half) return {10, 5};
  return {type == Type::BFloat ? 7 : 23, 8};
}

double powerOfTwo(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

double roundedToOdd(uint64_t magnitude) {
  const int lost = std::max(0, static_cast<int>(std::bit_width(magnitude)) - 53);
  const uint64_t kept = magnitude >> lost;
  return static_cast<double>(kept | (kept << lost != magnitude ? 1 : 0)) * powerOfTwo(lost);
}

uint64_t saturate(Type type, double value) {
  const int valueBits = static_cast<int>(8 * sizeOf(type)) - (isAmong(type, kSigned) ? 1 : 0);
  const uint64_t largest = ~uint64_t{0} >> (64 - valueBits);
  if (std::isnan(value)) return 0;
  if (value >= powerOfTwo(valueBits)) return largest;
  if (value >= 0) return static_cast<uint64_t>(value);
  if (!isAmong(type, kSigned)) return 0;
  return value <= -powerOfTwo(valueBits) ? ~largest : static_cast<uint64_t>(static_cast<int64_t>(value));
}

}  // namespace

int64_t integerOf(Type type, uint64_t bits) {
  const int64_t unused = 64 - 8 * sizeOf(type);
  if (isAmong(type, kSigned)) return static_cast<int64_t>(bits << unused) >> unused;
  return static_cast<int64_t>(bits << unused >> unused);
}

double decodeSlowly(Type type, uint64_t bits) {
  if (type == Type::Double) return std::bit_cast<double>(bits);
  if (!isFloat(type)) {
    const auto value = static_cast<uint64_t>(integerOf(type, bits));
    return isAmong(type, kSigned) && value >> 63 != 0 ? -roundedToOdd(-value) : roundedToOdd(value);
  }
  const Format format = formatOf(type);
  const uint64_t magnitude = bits & (format.sign() - 1);
  const double sign = (bits & format.sign()) != 0 ? -1 : 1;
  if (magnitude >= format.infinity()) return magnitude == format.infinity() ? sign * INFINITY : NAN;
  const int exponent = std::max(1, static_cast<int>(magnitude >> format.fractionBits));
  const uint64_t significand = magnitude - (static_cast<uint64_t>(exponent - 1) << format.fractionBits);
  return sign * static_cast<double>(significand) * powerOfTwo(exponent - format.bias() - format.fractionBits);
}

double roundToInteger(double value, RoundMode mode) {
  switch (mode) {
    case RoundMode::CAST_FLOOR: return std::floor(value);
    case RoundMode::CAST_CEIL: return std::ceil(value);
    case RoundMode::CAST_ROUND: return std::round(value);
    case RoundMode::CAST_TRUNC: return std::trunc(value);
    case RoundMode::CAST_ODD: return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
    default: return std::rint(value);
  }
}

uint64_t roundTo(Type type, double value, RoundMode mode) {
  if (type == Type::Double) return std::bit_cast<uint64_t>(value);
  if (!isFloat(type)) return saturate(type, roundToInteger(value, mode));
  const Format format = formatOf(type);
  const uint64_t sign = std::signbit(value) ? format.sign() : 0;
  if (std::isnan(value)) return format.sign() - 1;
  if (std::isinf(value)) return sign | format.infinity();
  const int unbiased = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
  const int exponent = std::max(1, unbiased + format.bias());
  const double units = roundToInteger(value * powerOfTwo(format.fractionBits + format.bias() - exponent), mode);
  // A carry out of the significand goes into the exponent.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - 1) << format.fractionBits) + static_cast<uint64_t>(std::fabs(units));
  const bool staysFinite = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                           mode == (sign != 0 ? RoundMode::CAST_CEIL : RoundMode::CAST_FLOOR);
  return sign | std::min(magnitude, format.infinity() - (staysFinite ? 1 : 0));
}

}  // namespace ascend_model
