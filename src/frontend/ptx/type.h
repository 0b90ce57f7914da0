#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rewarp::ptx {

/// A fundamental or packed type. The bit types, such as .b32, compute as the unsigned ones do.
struct Type {
  enum class Kind : uint8_t { Unsigned, Signed, Float, BFloat, Pointer };

  Kind kind = Kind::Unsigned;
  uint8_t width = 0;  ///< Of one lane, in bits. A predicate has one.
  uint8_t lanes = 1;  ///< 2 for .f16x2 and its kin.

  bool operator==(const Type&) const = default;

  constexpr bool isFloat() const { return kind == Kind::Float || kind == Kind::BFloat; }
  constexpr bool isSigned() const { return kind == Kind::Signed; }
  constexpr bool isInteger() const { return kind == Kind::Unsigned || kind == Kind::Signed; }
  constexpr unsigned size() const { return (width * lanes + 7) / 8; }

  constexpr Type lane() const { return {kind, width}; }
  constexpr Type withWidth(unsigned bits) const { return {kind, static_cast<uint8_t>(bits)}; }
  /// The unsigned type that holds all the lanes.
  constexpr Type bits() const { return Type{}.withWidth(width * lanes); }
  /// What a register holds: a packed value is its bits.
  constexpr Type stored() const { return lanes == 1 ? *this : bits(); }
};

inline constexpr Type kPredicate{Type::Kind::Unsigned, 1};
inline constexpr Type kU8{Type::Kind::Unsigned, 8};
inline constexpr Type kU16{Type::Kind::Unsigned, 16};
inline constexpr Type kU32{Type::Kind::Unsigned, 32};
inline constexpr Type kU64{Type::Kind::Unsigned, 64};
inline constexpr Type kS32{Type::Kind::Signed, 32};
inline constexpr Type kS64{Type::Kind::Signed, 64};
inline constexpr Type kF16{Type::Kind::Float, 16};
inline constexpr Type kBF16{Type::Kind::BFloat, 16};
inline constexpr Type kF32{Type::Kind::Float, 32};
inline constexpr Type kF64{Type::Kind::Float, 64};
inline constexpr Type kPointer{Type::Kind::Pointer, 64};

enum class Space : uint8_t { Generic, Register, Parameter, Local, Shared, Global, Constant };

/// These take a name without its dot.
std::optional<Type> parseType(std::string_view name);
std::optional<Space> parseSpace(std::string_view name);

}  // namespace rewarp::ptx
