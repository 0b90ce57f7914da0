#include "backend/portable/expand_accesses.h"

#include <algorithm>
#include <utility>

#include "backend/device/failures.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"
#include "ir/memory.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

Value accessInPieces(Builder& b, const Op& op) {
  const Type type = accessType(b.kernel(), op);
  const Type whole = integerLike(type);
  const uint32_t step = op.access.alignment;
  Value bits = op.opcode == Store ? simt::toBits(b, op.operands[1], whole) : b.constant(whole, 0);
  for (uint32_t offset = 0; offset < sizeOf(type); offset += step) {
    const BitField piece{integerOfSize(step), b.constant(whole, 8 * offset)};
    const Value address = b.emit(PtrAdd, {op.operands[0], b.constant(Type::I64, offset)});
    if (op.opcode == Store) {
      b.access(Store, {address, piece.extract(b, bits)}, op.access);
    } else {
      bits = b.emit(Or, {bits, piece.place(b, b.load(piece.type, address, op.access))});
    }
  }
  return op.opcode == Store ? Value{} : simt::fromBits(b, bits, type);
}

Value loadOrStoreAtomically(Builder& b, const Op& op, Access access) {
  const Type type = accessType(b.kernel(), op);
  if (sizeOf(type) < 4) access = {.alignment = sizeOf(type), .isVolatile = true};
  if (op.opcode == Load) return simt::fromBits(b, b.load(integerLike(type), op.operands[0], access), type);
  return b.access(Store, {op.operands[0], simt::toBits(b, op.operands[1], integerLike(type))}, access);
}

bool isNative(Opcode opcode, Type type, const Target& target) {
  if (opcode == AtomicInc || opcode == AtomicDec || opcode == AtomicFAdd) return target.hasCudaAtomics;
  if (opcode == AtomicSMin || opcode == AtomicSMax) {
    if (target.addressing == Target::Addressing::Buffers) return false;
  }
  // OpenCL's basic extension has no others.
  const bool isBasic = opcode == AtomicAdd || opcode == AtomicExchange || opcode == AtomicCas;
  return type == Type::I32 || isBasic || target.addressing != Target::Addressing::Pointers;
}

Value modifyAtomically(Builder& b, const Op& op, Access access, const Target& target) {
  const Type type = accessType(b.kernel(), op);
  const std::span<const Value> operands = std::span(op.operands).subspan(1);
  if (sizeOf(type) >= 4) {
    if (isNative(op.opcode, type, target)) return b.access(op.opcode, op.operands, access);
    return simt::updateAtomically(b, op.operands[0], type, access,
                                  [&](Builder& in, Value old) { return applyAtomic(in, op.opcode, old, operands); });
  }
  const Value within = b.withConstant(And, b.emit(Bitcast, Type::I64, {op.operands[0]}), 3);
  const Value word = b.emit(PtrAdd, {op.operands[0], b.emit(Sub, {b.constant(Type::I64, 0), within})});
  const BitField field{type, b.withConstant(Shl, b.emit(Trunc, Type::I32, {within}), 3)};
  access.alignment = 4;
  return field.extract(b, simt::updateAtomically(b, word, Type::I32, access, [&](Builder& in, Value old) {
                         return field.insert(in, old, applyAtomic(in, op.opcode, field.extract(in, old), operands));
                       }));
}

}  // namespace

Value BitField::extract(Builder& b, Value word) const { return simt::fromBits(b, b.emit(LShr, {word, shift}), type); }

Value BitField::place(Builder& b, Value value) const {
  return b.emit(Shl, {simt::toBits(b, value, b.kernel().typeOf(shift)), shift});
}

Value BitField::others(Builder& b) const {
  return b.withConstant(Xor, b.emit(Shl, {b.constant(b.kernel().typeOf(shift), allOnes(type)), shift}), ~uint64_t{0});
}

Value BitField::insert(Builder& b, Value word, Value value) const {
  const Value rest = b.emit(And, {word, others(b)});
  return b.emit(Or, {rest, place(b, value)});
}

Value applyAtomic(Builder& b, Opcode opcode, Value old, std::span<const Value> operands) {
  const Value x = operands[0];
  switch (opcode) {
    case AtomicAdd: return b.emit(Add, {old, x});
    case AtomicAnd: return b.emit(And, {old, x});
    case AtomicOr: return b.emit(Or, {old, x});
    case AtomicXor: return b.emit(Xor, {old, x});
    case AtomicSMin: return b.emit(SMin, {old, x});
    case AtomicSMax: return b.emit(SMax, {old, x});
    case AtomicUMin: return b.emit(UMin, {old, x});
    case AtomicUMax: return b.emit(UMax, {old, x});
    case AtomicFAdd: return b.emit(FAdd, {old, x});
    case AtomicInc:
      return b.emit(Select, {b.emit(ULe, {x, old}), b.constant(b.kernel().typeOf(x), 0), b.withConstant(Add, old, 1)});
    case AtomicDec: {
      const Value less = b.withConstant(Sub, old, 1);
      return b.emit(Select, {b.emit(ULt, {less, x}), less, x});
    }
    case AtomicCas: return b.emit(Select, {b.emit(Eq, {old, x}), operands[1], old});
    default: return x;
  }
}

void expandAccesses(Kernel& kernel, const Target& target) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> std::optional<Value> {
    if (!op.has(Reads | Writes)) return std::nullopt;
    const Order order = op.access.order;
    if (order == Order::None && !isReadModifyWrite(op.opcode)) {
      return op.access.alignment < accessSize(kernel, op) ? std::optional(accessInPieces(b, op)) : std::nullopt;
    }
    const Access fence{.order = Order::Sequential, .scope = op.access.scope};
    const Access relaxed{.alignment = accessSize(kernel, op), .order = Order::Relaxed, .scope = op.access.scope};
    if (order >= Order::Release) b.access(Fence, {}, fence);
    const Value result =
        isReadModifyWrite(op.opcode) ? modifyAtomically(b, op, relaxed, target) : loadOrStoreAtomically(b, op, relaxed);
    if (order == Order::Acquire || order > Order::Release) b.access(Fence, {}, fence);
    return result;
  });
}

void requireAtomics(const Shader& shader, const ir::Program& program, const Target& target) {
  walk(shader.kernel, shader.kernel.body, [&](OpId id) {
    const Op& op = shader.kernel[id];
    if (!op.has(Reads | Writes) || op.access.order == Order::None || accessSize(shader.kernel, op) != 8) return;
    if (!target.hasWideAtomics) device::lacks(target.name, "64-bit atomics", program, op.location);
    if (!target.hasWideSharedAtomics && shader.elementOf(op))
      device::lacks(target.name, "64-bit atomics in shared memory", program, op.location);
  });
}

}  // namespace rewarp::portable
