#pragma once

#include <bit>
#include <cstdint>

#include "backend/ascendc/model/chip/chip.h"

namespace ascend_model {

/// With its sign, if the type has one.
int64_t integerOf(Type type, uint64_t bits);

double decodeSlowly(Type type, uint64_t bits);
/// An integer saturates, with 0 for a NaN. A float overflows as in IEEE 754, which is the runtime's default mode.
uint64_t roundTo(Type type, double value, AscendC::RoundMode mode);

/// An integer of more than 53 bits is rounded to odd, so that rounding it again is right.
inline double decode(Type type, uint64_t bits) {
  return type == Type::Float ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : decodeSlowly(type, bits);
}

/// To nearest even.
inline uint64_t encode(Type type, double value) {
  if (type == Type::Float) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return roundTo(type, value, AscendC::RoundMode::CAST_RINT);
}

inline double rounded(Type type, double value) { return decode(type, encode(type, value)); }

double roundToInteger(double value, AscendC::RoundMode mode);

}  // namespace ascend_model
