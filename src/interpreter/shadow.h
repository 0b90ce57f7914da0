#pragma once

#include <cstdint>
#include <optional>

#include "ir/opcode.h"

namespace rewarp::interpreter {

/// What a value depends on besides the launch's inputs: a set of the bits below.
using Taint = uint8_t;
inline constexpr Taint kRounding = 1;     ///< The order of a floating-point sum.
inline constexpr Taint kSchedule = 2;     ///< Which thread came first.
inline constexpr Taint kOtherBlocks = 4;  ///< What other blocks have done.

/// The taint of a decision made on a value: a change in its last place may now change anything.
constexpr Taint decisive(Taint taint) { return (taint & kRounding) != 0 ? taint | kSchedule : taint; }

/// What the checks know about a value.
struct Shadow {
  uint64_t undefined = 0;  ///< The bits that come from memory that was never written.
  uint32_t origin = 0;     ///< Where they come from; see Origins.
  uint16_t object = 0;     ///< What a pointer was derived from, if that is known; see Memory.
  Taint taint = 0;

  bool isClean() const { return (undefined | taint) == 0; }

  /// Adds what `other` depends on.
  void absorb(const Shadow& other) {
    if (undefined == 0) origin = other.origin;
    undefined |= other.undefined;
    taint |= other.taint;
  }
};

struct PartialBits {
  std::optional<uint64_t> value;
  uint64_t undefined = 0;
};

/// The bits of a pure op's result that may depend on undefined bits of its first two operands.
uint64_t undefinedBits(ir::Opcode opcode, ir::Type type, ir::Type resultType, PartialBits a, PartialBits b);

}  // namespace rewarp::interpreter
