#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rewarp::ir {

/// Every value is a scalar. Integers have no sign: ops say how they read them. A pointer is a 64-bit address in any
/// space; which objects it may point into is an analysis. An i1 is never loaded or stored.
enum class Type : uint8_t { I1, I8, I16, I32, I64, F16, BF16, F32, F64, Ptr };

constexpr bool isInteger(Type type) { return type <= Type::I64; }
constexpr bool isFloat(Type type) { return type >= Type::F16 && type <= Type::F64; }

constexpr uint32_t bitWidth(Type type) {
  constexpr uint32_t kWidths[] = {1, 8, 16, 32, 64, 16, 16, 32, 64, 64};
  return kWidths[static_cast<uint8_t>(type)];
}

constexpr uint32_t sizeOf(Type type) { return (bitWidth(type) + 7) / 8; }

/// A value's bits are held in the low end of a uint64_t, and the rest is zero.
constexpr uint64_t allOnes(Type type) { return ~uint64_t{0} >> (64 - bitWidth(type)); }

constexpr int64_t signExtend(uint64_t bits, Type type) {
  return static_cast<int64_t>(bits << (64 - bitWidth(type))) >> (64 - bitWidth(type));
}

/// The integer type as wide as `type`.
constexpr Type integerLike(Type type) {
  if (isInteger(type)) return type;
  return bitWidth(type) == 16 ? Type::I16 : bitWidth(type) == 32 ? Type::I32 : Type::I64;
}

uint64_t encodeFloat(double value, Type type);
double decodeFloat(uint64_t bits, Type type);

std::string_view nameOf(Type type);
std::optional<Type> parseType(std::string_view name);

}  // namespace rewarp::ir
