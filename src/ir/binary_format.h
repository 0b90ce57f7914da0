#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "ir/program.h"
#include "support/hash.h"

/// What the encoder and the decoder must agree on. A change here, or to the order of an enum below, is a new version.
namespace rewarp::ir::binary {

/// A copy that changes line ends or drops the eighth bit damages it.
inline constexpr std::string_view kMagic = "\x89RWP\r\n\x1a\n";
inline constexpr uint32_t kVersion = 1;
inline constexpr uint32_t kMaxBytes = uint32_t{1} << 30;

inline constexpr size_t kVersionOffset = kMagic.size();
inline constexpr size_t kSizeOffset = kVersionOffset + sizeof(uint32_t);
inline constexpr size_t kChecksumOffset = kSizeOffset + sizeof(uint32_t);
inline constexpr size_t kHeaderBytes = kChecksumOffset + kHashDigits;

constexpr Type lastOf(Type) { return Type::Ptr; }
constexpr Order lastOf(Order) { return Order::Sequential; }
constexpr Scope lastOf(Scope) { return Scope::System; }
constexpr Variable::Space lastOf(Variable::Space) { return Variable::Space::Striped; }
constexpr Global::Space lastOf(Global::Space) { return Global::Space::Literal; }

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

auto fieldsOf(Is<Location> auto& x) { return std::tie(x.file, x.line, x.column); }
auto fieldsOf(Is<Access> auto& x) { return std::tie(x.alignment, x.isVolatile, x.order, x.scope); }
auto fieldsOf(Is<Field> auto& x) { return std::tie(x.path, x.offset, x.count, x.indirections, x.element); }
auto fieldsOf(Is<Layout> auto& x) { return std::tie(x.spelling, x.fields); }
auto fieldsOf(Is<Rejection> auto& x) { return std::tie(x.feature, x.reason, x.suggestion, x.location); }
auto fieldsOf(Is<Global::Relocation> auto& x) { return std::tie(x.offset, x.global); }

auto fieldsOf(Is<Global> auto& x) {
  return std::tie(x.name, x.symbol, x.space, x.size, x.alignment, x.initializer, x.relocations, x.layout);
}

auto fieldsOf(Is<Parameter> auto& x) { return std::tie(x.name, x.aggregateSize, x.isRestrict, x.isDisjoint, x.layout); }

auto fieldsOf(Is<Variable> auto& x) {
  return std::tie(x.name, x.space, x.size, x.alignment, x.elementSize, x.location);
}

/// Its symbol is in the directory. Its parameters and its ops follow these.
auto fieldsOf(Is<Kernel> auto& x) { return std::tie(x.name, x.location, x.maxThreads, x.variables, x.rejections); }

constexpr bool hasTarget(Opcode opcode) { return opcode == Opcode::Break || opcode == Opcode::Continue; }

}  // namespace rewarp::ir::binary
