#pragma once

#include <cstdint>

#include "model/calls.h"

namespace ascend_model {

inline constexpr int64_t kBlockBytes = 32;
inline constexpr int64_t kRepeatBytes = 256;
inline constexpr int64_t kLargestUnifiedBuffer = 256 << 10;
inline constexpr int64_t kMostVectorCores = 72;

constexpr int64_t divideUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t roundUp(int64_t value, int64_t unit) { return divideUp(value, unit) * unit; }

/// Otherwise it is an A2 or an A3.
bool is950();
const char* chipName();
int64_t cubeCores();
inline int64_t vectorCores() { return 2 * cubeCores(); }
/// What a kernel may use of a core's Unified Buffer.
int64_t usableBytes();

using Types = uint32_t;

template <typename... Each>
constexpr Types typesOf(Each... each) {
  return ((1U << static_cast<int>(each)) | ...);
}

inline constexpr Types kFloats = typesOf(Type::Half, Type::Float);
inline constexpr Types kBFloat = typesOf(Type::BFloat);
inline constexpr Types kIntegers8 = typesOf(Type::I8, Type::U8);
inline constexpr Types kIntegers16 = typesOf(Type::I16, Type::U16);
inline constexpr Types kIntegers32 = typesOf(Type::I32, Type::U32);
inline constexpr Types kIntegers64 = typesOf(Type::I64, Type::U64);
inline constexpr Types kIntegers = kIntegers8 | kIntegers16 | kIntegers32 | kIntegers64;
inline constexpr Types kSigned = typesOf(Type::I8, Type::I16, Type::I32, Type::I64);
inline constexpr Types kMovable = kFloats | kBFloat | kIntegers16 | kIntegers32;

constexpr bool isAmong(Type type, Types types) { return (typesOf(type) & types) != 0; }
constexpr bool isFloat(Type type) { return !isAmong(type, kIntegers); }

constexpr int64_t sizeOf(Type type) {
  constexpr int64_t kSizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return kSizes[static_cast<int>(type)];
}

const char* nameOf(Type type);

void requireType(Type type, Types everywhere, Types addedBy950 = 0);

/// False if there is nothing to do.
bool hasWork(int64_t count);

}  // namespace ascend_model
