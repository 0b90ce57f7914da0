#include "backend/cpu/codegen/atomics.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backend/cpu/codegen/pick_lanes.h"
#include "ir/memory.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using llvm::Value;
using Operation = llvm::AtomicRMWInst::BinOp;

Operation operationOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::AtomicAdd: return Operation::Add;
    case Opcode::AtomicAnd: return Operation::And;
    case Opcode::AtomicOr: return Operation::Or;
    case Opcode::AtomicXor: return Operation::Xor;
    case Opcode::AtomicSMin: return Operation::Min;
    case Opcode::AtomicSMax: return Operation::Max;
    case Opcode::AtomicUMin: return Operation::UMin;
    case Opcode::AtomicUMax: return Operation::UMax;
    case Opcode::AtomicInc: return Operation::UIncWrap;
    case Opcode::AtomicDec: return Operation::UDecWrap;
    case Opcode::AtomicFAdd: return Operation::FAdd;
    default: return Operation::Xchg;
  }
}

/// The operand that changes nothing; null for an op whose updates cannot be combined.
llvm::Constant* identityOf(Opcode opcode, llvm::Type* type) {
  const llvm::APInt sign = llvm::APInt::getSignMask(type->getScalarSizeInBits());
  switch (opcode) {
    case Opcode::AtomicAdd:
    case Opcode::AtomicOr:
    case Opcode::AtomicXor:
    case Opcode::AtomicUMax: return llvm::Constant::getNullValue(type);
    case Opcode::AtomicAnd:
    case Opcode::AtomicUMin: return llvm::Constant::getAllOnesValue(type);
    case Opcode::AtomicSMax: return llvm::ConstantInt::get(type, sign);
    case Opcode::AtomicSMin: return llvm::ConstantInt::get(type, ~sign);
    case Opcode::AtomicFAdd: return llvm::ConstantFP::getNegativeZero(type);
    default: return nullptr;
  }
}

Value* updateOne(Function& f, const ir::Op& op, const Values& operands) {
  llvm::IRBuilder<>& b = f.b;
  const bool swaps = op.opcode == Opcode::AtomicCas;
  if (f.provenance.staysInBlock(op.operands[0])) {
    Value* old = b.CreateLoad(operands[1]->getType(), operands[0]);
    b.CreateStore(swaps ? b.CreateSelect(b.CreateICmpEQ(old, operands[1]), operands[2], old)
                        : llvm::buildAtomicRMWValue(operationOf(op.opcode), b, old, operands[1]),
                  operands[0]);
    return old;
  }
  const llvm::AtomicOrdering ordering = orderingOf(op.access.order);
  if (!swaps) return b.CreateAtomicRMW(operationOf(op.opcode), operands[0], operands[1], {}, ordering);
  const llvm::AtomicOrdering onFailure = llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering);
  return b.CreateExtractValue(b.CreateAtomicCmpXchg(operands[0], operands[1], operands[2], {}, ordering, onFailure), 0);
}

/// Sends one update for all the lanes, which share an address and do not want the old value.
void combineAndUpdate(Lanes& lanes, const ir::Op& op, const Mask& mask, llvm::Constant* identity) {
  llvm::IRBuilder<>& b = lanes.f.b;
  const auto combine = [&](Value* x, Value* y) { return llvm::buildAtomicRMWValue(operationOf(op.opcode), b, x, y); };
  Value* total = nullptr;
  for (unsigned i = 0; i < lanes.gang.vectors(); ++i) {
    Value* part = lanes.vector(op.operands[1], i);
    if (!mask.empty()) part = b.CreateSelect(lanes.toCondition(mask[i]), part, identity);
    total = i == 0 ? part : combine(total, part);
  }
  for (unsigned distance = lanes.gang.lanes / 2; distance > 0; distance /= 2) {
    total = combine(total, flipLanes(b, total, distance));
  }
  updateOne(lanes.f, op, {lanes.scalar(op.operands[0]), b.CreateExtractElement(total, uint64_t{0})});
}

/// Lanes that draw from one counter take one range between them.
Values drawTickets(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  Function& f = lanes.f;
  llvm::Type* type = f.typeOf(ir::accessType(f.kernel, op));
  llvm::AllocaInst* total = f.newVariable(type);
  f.b.CreateStore(llvm::Constant::getNullValue(type), total);
  Values tickets = lanes.forEachLane(mask, op, [&](const Values& operands) {
    Value* before = f.read(total);
    f.b.CreateStore(f.b.CreateAdd(before, operands[1]), total);
    return before;
  });
  Value* first =
      f.b.CreateVectorSplat(lanes.gang.lanes, updateOne(f, op, {lanes.scalar(op.operands[0]), f.read(total)}));
  for (Value*& ticket : tickets) ticket = f.b.CreateAdd(ticket, first);
  return tickets;
}

/// The most that one compare-and-swap replaces.
constexpr unsigned kQuadBytes = 16;
constexpr unsigned kQuadFloats = kQuadBytes / sizeof(float);

/// A float is added by a compare-and-swap, and one of 16 bytes costs little more. Every processor with vectors this
/// wide has it.
bool mayAddQuads(const Lanes& lanes, const ir::Op& op) {
  const Function& f = lanes.f;
  return op.opcode == Opcode::AtomicFAdd && ir::accessType(f.kernel, op) == ir::Type::F32 && !f.isUsed(op.result()) &&
         !f.provenance.staysInBlock(op.operands[0]) && f.machine.vectorBits >= 256 &&
         lanes.gang.lanes % kQuadFloats == 0;
}

/// Adds four floats at a time if all the lanes are active, and their addresses turn out consecutive and aligned.
void addQuadsOr(Lanes& lanes, const ir::Op& op, const Mask& mask, llvm::function_ref<Values()> otherwise) {
  llvm::IRBuilder<>& b = lanes.f.b;
  const Values addresses = lanes.vectors(op.operands[0]);
  Value* first = b.CreateExtractElement(addresses[0], uint64_t{0});
  Mask agree;
  for (unsigned i = 0; i < addresses.size(); ++i) {
    Value* offsets = lanes.sequence(b.getInt64Ty(), i * lanes.gang.lanes * sizeof(float), sizeof(float));
    agree.push_back(lanes.toMask(b.CreateICmpEQ(addresses[i], b.CreatePtrAdd(first, offsets))));
    if (!mask.empty()) agree[i] = b.CreateAnd(agree[i], mask[i]);
  }
  Value* isAligned = b.CreateIsNull(b.CreateAnd(b.CreatePtrToInt(first, b.getInt64Ty()), kQuadBytes - 1));
  const auto addQuads = [&] {
    Value* addends = lanes.spill(lanes.vectors(op.operands[1]), 0);
    llvm::Type* quad = llvm::FixedVectorType::get(b.getFloatTy(), kQuadFloats);
    lanes.f.countedLoop(b.getInt64(0), b.getInt64(lanes.gang.threads * sizeof(float)), kQuadBytes, [&](Value* offset) {
      Value* addend = b.CreateAlignedLoad(quad, b.CreatePtrAdd(addends, offset), llvm::Align(sizeof(float)));
      b.CreateAtomicRMW(Operation::FAdd, b.CreatePtrAdd(first, offset), addend, llvm::Align(kQuadBytes),
                        orderingOf(op.access.order));
    });
    return Values{};
  };
  lanes.f.branch(b.CreateAnd(lanes.all(agree), isAligned), addQuads, otherwise);
}

}  // namespace

llvm::AtomicOrdering orderingOf(ir::Order order) {
  switch (order) {
    case ir::Order::Acquire: return llvm::AtomicOrdering::Acquire;
    case ir::Order::Release: return llvm::AtomicOrdering::Release;
    case ir::Order::AcquireRelease: return llvm::AtomicOrdering::AcquireRelease;
    case ir::Order::Sequential: return llvm::AtomicOrdering::SequentiallyConsistent;
    default: return llvm::AtomicOrdering::Monotonic;
  }
}

void emitReadModifyWrite(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  Function& f = lanes.f;
  // An update that lowering adds has block scope, and is not the user's.
  const auto remark = [&](const char* how) {
    if (mask.empty() && lanes.gang.threads > 1 && op.access.scope != ir::Scope::Block) f.remark(op.location, how);
  };
  if (lanes.gang.threads > 1 && lanes.shapes.isUniform(op.operands[0])) {
    llvm::Constant* identity = identityOf(op.opcode, lanes.vectorType(ir::accessType(f.kernel, op)));
    if (identity != nullptr && !f.isUsed(op.result())) {
      remark("atomic: combined, and sent once");
      return combineAndUpdate(lanes, op, mask, identity);
    }
    if (op.opcode == Opcode::AtomicAdd) {
      remark("atomic: one range, shared out among the lanes");
      return lanes.define(op.result(), drawTickets(lanes, op, mask));
    }
  }
  const auto laneByLane = [&] {
    return lanes.forEachLane(mask, op, [&](const Values& operands) { return updateOne(f, op, operands); });
  };
  if (mayAddQuads(lanes, op)) {
    remark("atomic: lane by lane, or four at a time if the lanes turn out consecutive");
    return addQuadsOr(lanes, op, mask, [&] { return laneByLane(), Values{}; });
  }
  remark("atomic: lane by lane");
  lanes.define(op.result(), laneByLane());
}

void emitFence(Function& f, const ir::Op& op) {
  if (op.access.scope != ir::Scope::Block && op.access.order > ir::Order::Relaxed)
    f.b.CreateFence(orderingOf(op.access.order));
}

}  // namespace rewarp::cpu
