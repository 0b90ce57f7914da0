#include <fmt/core.h>
#include <llvm/ADT/APInt.h>
#include <llvm/ADT/MapVector.h>

#include <bit>

#include "frontend/cuda/translator.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;
using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;

ir::Order orderOf(AtomicOrdering ordering) {
  switch (ordering) {
    case AtomicOrdering::NotAtomic: return ir::Order::None;
    case AtomicOrdering::Acquire: return ir::Order::Acquire;
    case AtomicOrdering::Release: return ir::Order::Release;
    case AtomicOrdering::AcquireRelease: return ir::Order::AcquireRelease;
    case AtomicOrdering::SequentiallyConsistent: return ir::Order::Sequential;
    default: return ir::Order::Relaxed;
  }
}

ir::Scope scopeOf(const llvm::Instruction& instruction) {
  if (!instruction.isAtomic()) return ir::Access{}.scope;
  const auto name = instruction.getContext().getSyncScopeName(*llvm::getAtomicSyncScopeID(&instruction));
  if (name == "singlethread" || name == "block") return ir::Scope::Block;
  return name == "device" || name == "cluster" ? ir::Scope::Device : ir::Scope::System;
}

template <typename Instruction>
ir::Access accessOf(const Instruction& instruction, AtomicOrdering ordering, uint64_t offset = 0) {
  return {.alignment = static_cast<uint32_t>(llvm::commonAlignment(instruction.getAlign(), offset).value()),
          .isVolatile = instruction.isVolatile(),
          .order = orderOf(ordering),
          .scope = scopeOf(instruction)};
}

/// The accesses that cover `pieces`: the same, but that an odd width takes several.
llvm::SmallVector<Piece, 2> storedAs(llvm::ArrayRef<Piece> pieces) {
  constexpr Type kIntegers[] = {Type::I8, Type::I16, Type::I32, Type::I64};
  llvm::SmallVector<Piece, 2> accesses;
  for (const Piece& piece : pieces) {
    if (piece.width == 8 * ir::sizeOf(piece.type)) {
      accesses.push_back(piece);
      continue;
    }
    for (unsigned done = 0; done < piece.width;) {
      const unsigned size = std::bit_floor((piece.width - done + 7) / 8);
      accesses.push_back(
          {kIntegers[std::countr_zero(size)], std::min(8 * size, piece.width - done), piece.offset + done / 8});
      done += 8 * size;
    }
  }
  return accesses;
}

Opcode opcodeOf(AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case AtomicRMWInst::Xchg: return Opcode::AtomicExchange;
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub: return Opcode::AtomicAdd;
    case AtomicRMWInst::And: return Opcode::AtomicAnd;
    case AtomicRMWInst::Or: return Opcode::AtomicOr;
    case AtomicRMWInst::Xor: return Opcode::AtomicXor;
    case AtomicRMWInst::Min: return Opcode::AtomicSMin;
    case AtomicRMWInst::Max: return Opcode::AtomicSMax;
    case AtomicRMWInst::UMin: return Opcode::AtomicUMin;
    case AtomicRMWInst::UMax: return Opcode::AtomicUMax;
    case AtomicRMWInst::UIncWrap: return Opcode::AtomicInc;
    case AtomicRMWInst::UDecWrap: return Opcode::AtomicDec;
    case AtomicRMWInst::FAdd:
    case AtomicRMWInst::FSub: return Opcode::AtomicFAdd;
    default:
      throw Inexpressible{"atomic",
                          fmt::format("atomic {} is not supported", AtomicRMWInst::getOperationName(operation).str()),
                          "write it as a loop around atomicCAS"};
  }
}

Value single(const Parts& parts) {
  if (parts.size() != 1) throw Inexpressible{"atomic", "atomics on more than one scalar of 64 bits are not supported"};
  return parts.front();
}

}  // namespace

Value Translator::offsetBy(Value address, uint64_t offset) {
  return offset == 0 ? address : builder_.emit(Opcode::PtrAdd, {address, builder_.constant(Type::I64, offset)});
}

Value Translator::elementAddress(const llvm::GetElementPtrInst& instruction) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> scales;
  llvm::APInt offset(64, 0);
  instruction.collectOffset(layout_, 64, scales, offset);

  Value address = scalar(instruction.getPointerOperand());
  for (const auto& [index, scale] : scales) {
    Value term = resize(builder_, scalar(index), Type::I64, true);
    if (!scale.isOne()) term = builder_.withConstant(Opcode::Mul, term, scale.getZExtValue());
    address = builder_.emit(Opcode::PtrAdd, {address, term});
  }
  return offsetBy(address, offset.getZExtValue());
}

Parts Translator::load(const llvm::LoadInst& instruction) {
  const Value address = scalar(instruction.getPointerOperand());
  const auto pieces = piecesOf(instruction.getType());
  const auto accesses = storedAs(pieces);
  Parts loaded;
  for (const Piece& piece : accesses) {
    loaded.push_back(builder_.load(piece.type, offsetBy(address, piece.offset),
                                   accessOf(instruction, instruction.getOrdering(), piece.offset)));
  }
  if (instruction.isAtomic()) single(loaded);
  return reinterpret(builder_, loaded, accesses, pieces);
}

void Translator::store(const llvm::StoreInst& instruction) {
  const Value address = scalar(instruction.getPointerOperand());
  const auto pieces = piecesOf(instruction.getValueOperand()->getType());
  const auto accesses = storedAs(pieces);
  const Parts stored = reinterpret(builder_, parts(instruction.getValueOperand()), pieces, accesses);
  if (instruction.isAtomic()) single(stored);
  for (const auto& [piece, value] : llvm::zip(accesses, stored)) {
    builder_.access(Opcode::Store, {offsetBy(address, piece.offset), value},
                    accessOf(instruction, instruction.getOrdering(), piece.offset));
  }
}

Value Translator::readModifyWrite(const AtomicRMWInst& instruction) {
  const Opcode opcode = opcodeOf(instruction.getOperation());
  Value operand = single(parts(instruction.getValOperand()));
  const Type type = kernel_.typeOf(operand);
  switch (instruction.getOperation()) {
    case AtomicRMWInst::Sub: operand = builder_.emit(Opcode::Sub, {builder_.constant(type, 0), operand}); break;
    case AtomicRMWInst::FSub: operand = builder_.emit(Opcode::FNeg, {operand}); break;
    case AtomicRMWInst::Xchg: operand = resize(builder_, operand, ir::integerLike(type)); break;
    default: break;
  }
  const Value old = builder_.access(opcode, {scalar(instruction.getPointerOperand()), operand},
                                    accessOf(instruction, instruction.getOrdering()));
  return resize(builder_, old, type);
}

Parts Translator::compareExchange(const llvm::AtomicCmpXchgInst& instruction) {
  const Value given = single(parts(instruction.getCompareOperand()));
  const Type type = kernel_.typeOf(given);
  const Value expected = resize(builder_, given, ir::integerLike(type));
  const Value desired = resize(builder_, scalar(instruction.getNewValOperand()), ir::integerLike(type));
  const Value old = builder_.access(Opcode::AtomicCas, {scalar(instruction.getPointerOperand()), expected, desired},
                                    accessOf(instruction, instruction.getMergedOrdering()));
  return {resize(builder_, old, type), builder_.emit(Opcode::Eq, {old, expected})};
}

void Translator::fence(const llvm::FenceInst& instruction) {
  builder_.access(Opcode::Fence, {}, {.order = orderOf(instruction.getOrdering()), .scope = scopeOf(instruction)});
}

}  // namespace rewarp::frontend
