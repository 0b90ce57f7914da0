#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "ir/evaluate.h"

namespace rewarp::interpreter {

/// What the interpreter computes with. A domain need not know the bits of a value, unless that value is an address,
/// a branch's condition, or an operand that steers a warp op or a barrier.
template <typename D>
concept ValueDomain = requires(D domain, typename D::Value value, ir::Opcode opcode, ir::Type type, std::byte* data) {
  { domain.constant(type, uint64_t{}) } -> std::same_as<typename D::Value>;
  { domain.bits(value) } -> std::same_as<std::optional<uint64_t>>;
  { domain.hash(value) } -> std::same_as<uint64_t>;
  { domain.evaluate(opcode, type, type, value, value, value) } -> std::same_as<typename D::Value>;
  { domain.evaluateAtomic(opcode, type, value, value, value) } -> std::same_as<typename D::Value>;
  // `data` is in bounds, and tells apart all the bytes that exist at one time. A store says if it changed them.
  { domain.load(type, data) } -> std::same_as<typename D::Value>;
  { domain.store(type, data, value) } -> std::same_as<bool>;
};

/// Real bits in real memory.
struct ConcreteDomain {
  using Value = uint64_t;

  static Value constant(ir::Type, uint64_t bits) { return bits; }
  static std::optional<uint64_t> bits(Value value) { return value; }
  static uint64_t hash(Value value) { return value; }
  static constexpr auto evaluate = ir::evaluate;
  static constexpr auto evaluateAtomic = ir::evaluateAtomic;

  static Value load(ir::Type type, const std::byte* data) {
    Value value = 0;
    std::memcpy(&value, data, sizeOf(type));
    return value;
  }

  static bool store(ir::Type type, std::byte* data, Value value) {
    const bool changed = load(type, data) != value;
    std::memcpy(data, &value, sizeOf(type));
    return changed;
  }
};

}  // namespace rewarp::interpreter
