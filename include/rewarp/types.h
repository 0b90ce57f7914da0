#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "rewarp/result.h"

namespace rewarp {

/// Of a value, or of an array's elements. A Program's own values have no sign: there, U32 is I32.
enum class Type : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, Pointer };

/// Such as "u32".
REWARP_API std::string_view nameOf(Type type);
REWARP_API uint32_t sizeOf(Type type);

/// None for `std::byte`, `char` and structs, which stand for raw bytes.
template <typename T>
constexpr std::optional<Type> typeOf() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, bool>) return Type::Bool;
  if constexpr (std::is_same_v<Plain, float>) return Type::F32;
  if constexpr (std::is_same_v<Plain, double>) return Type::F64;
  if constexpr (std::is_integral_v<Plain> && !std::is_same_v<Plain, char>) {
    constexpr bool kSigned = std::is_signed_v<Plain>;
    if (sizeof(T) == 1) return kSigned ? Type::I8 : Type::U8;
    if (sizeof(T) == 2) return kSigned ? Type::I16 : Type::U16;
    if (sizeof(T) == 4) return kSigned ? Type::I32 : Type::U32;
    if (sizeof(T) == 8) return kSigned ? Type::I64 : Type::U64;
  }
  return std::nullopt;
}

/// Of a grid or a block. x varies fastest.
struct Extent {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Extent&) const = default;
};

/// How a load, store, atomic or fence meets memory.
struct Access {
  enum class Order : uint8_t { None, Relaxed, Acquire, Release, AcquireRelease, Sequential };
  enum class Scope : uint8_t { Block, Device, System };

  Order order = Order::None;  ///< Any other makes a load or a store atomic.
  Scope scope = Scope::Device;
  uint32_t alignment = 0;  ///< 0 for the size of the value.
  bool isVolatile = false;
};

/// Where a variable is, and how long it lasts.
enum class Space : uint8_t {
  Local,          ///< One thread.
  Shared,         ///< One block.
  DynamicShared,  ///< One block; the dispatch gives the size.
  Device,         ///< A pipeline; kernels and the host write it.
  Constant,       ///< A pipeline; kernels do not write it.
};

}  // namespace rewarp
