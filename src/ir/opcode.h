#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.h"

namespace rewarp::ir {

enum class Opcode : uint8_t {
#define OP(enumerator, ...) enumerator,
#include "ir/ops.def"
#undef OP
};

/// The types that a type variable of the op table may stand for.
enum class TypeClass : uint8_t {
  None,
  Any,
  Storable,  ///< All but i1.
  Exact,     ///< Integers, i1 and ptr.
  Logical,   ///< Integers and i1.
  Integer,   ///< i8 to i64.
  Word,      ///< i32 and i64.
  Float,
  Wide,  ///< f32 and f64.
};

enum Trait : uint16_t {
  Pure = 1 << 0,  ///< Depends on its operands and the thread alone, and cannot fail: free to move, merge or drop.
  Commutative = 1 << 1,
  Immediate = 1 << 2,  ///< Uses Op::immediate.
  Maths = 1 << 3,
  Reads = 1 << 4,  ///< Memory at its first operand; so does Writes. Both use Op::access.
  Writes = 1 << 5,
  Orders = 1 << 6,      ///< No memory access may move across it.
  WarpWide = 1 << 7,    ///< Convergent: which lanes reach it together matters.
  BlockWide = 1 << 8,   ///< Convergent across the block.
  Observable = 1 << 9,  ///< Seen outside the kernel; may read any memory.
  Construct = 1 << 10,
  Terminator = 1 << 11,
  Lowered = 1 << 12,
};

/// A row of the op table, ops.def.
struct OpInfo {
  std::string_view name;
  std::string_view operands;
  std::string_view result;
  TypeClass t;
  TypeClass u;
  uint16_t traits;
};

inline constexpr OpInfo kOpTable[] = {
#define OP(enumerator, name, operands, result, t, u, traits) \
  {name, operands, result, TypeClass::t, TypeClass::u, traits},
#include "ir/ops.def"
#undef OP
};

constexpr const OpInfo& infoOf(Opcode opcode) { return kOpTable[static_cast<uint8_t>(opcode)]; }
constexpr std::string_view nameOf(Opcode opcode) { return infoOf(opcode).name; }

/// Whether the op has any of `traits`.
constexpr bool has(Opcode opcode, unsigned traits) { return (infoOf(opcode).traits & traits) != 0; }

constexpr bool isReadModifyWrite(Opcode opcode) { return has(opcode, Reads) && has(opcode, Writes); }
constexpr bool isDivision(Opcode opcode) { return opcode >= Opcode::SDiv && opcode <= Opcode::URem; }
constexpr bool isShuffle(Opcode opcode) { return opcode >= Opcode::ShuffleIndex && opcode <= Opcode::ShuffleXor; }

std::optional<Opcode> parseOpcode(std::string_view name);
bool belongsTo(Type type, TypeClass typeClass);

/// The type that a letter of the op table fixes; none for a type variable.
std::optional<Type> fixedType(char letter);

}  // namespace rewarp::ir
