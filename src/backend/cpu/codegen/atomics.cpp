#include "backend/cpu/codegen/atomics.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <algorithm>
#include <unordered_set>

#include "backend/cpu/abi.h"
#include "backend/cpu/codegen/pick_lanes.h"
#include "backend/cpu/codegen/tallies.h"
#include "ir/memory.h"
#include "ir/walk.h"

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

/// An addition that tells its thread nothing, and orders nothing.
bool onlyAdds(const Function& f, const ir::Op& op) {
  return (op.opcode == Opcode::AtomicFAdd || op.opcode == Opcode::AtomicAdd) && !f.isUsed(op.result()) &&
         op.access.order <= ir::Order::Relaxed;
}

/// Whether nothing in the kernel can tell when the addition reaches memory, or let anyone else tell.
bool mayWait(const Function& f, const ir::Op& addition) {
  return !ir::anyOp(f.kernel, f.kernel.body, [&](const ir::Op& op) {
    if (op.access.order > ir::Order::Relaxed || op.opcode == Opcode::Backoff || op.opcode == Opcode::Free) return true;
    return op.has(ir::Reads | ir::Writes) && !onlyAdds(f, op) &&
           f.provenance.mayAlias(op.operands[0], addition.operands[0]);
  });
}

/// Whether a load is among what it is computed from.
bool comesFromData(const ir::Kernel& kernel, ir::Value value, std::unordered_set<ir::Value>& seen) {
  const ir::Op* op = kernel.definition(value);
  if (op == nullptr || !seen.insert(value).second) return false;
  if (!op->has(ir::Pure)) return op->opcode == Opcode::Load;
  return std::ranges::any_of(op->operands, [&](ir::Value operand) { return comesFromData(kernel, operand, seen); });
}

/// As to a histogram's bins, where many additions are likely to meet. With a grid barrier, the code runs one block a
/// call.
bool isWorthTallying(const Lanes& lanes, const ir::Op& op) {
  const Function& f = lanes.f;
  if (lanes.shapes.of(op.operands[0]).kind == Shape::Kind::Linear || f.resumeOffset() != 0) return false;
  std::unordered_set<ir::Value> seen;
  return onlyAdds(f, op) && ir::accessSize(f.kernel, op) >= 4 && !f.provenance.staysInBlock(op.operands[0]) &&
         comesFromData(f.kernel, op.operands[0], seen) && mayWait(f, op);
}

/// Whether the active lanes' addresses are those of consecutive floats from `first`.
Value* areConsecutive(Lanes& lanes, const Values& addresses, Value* first, const Mask& mask) {
  llvm::IRBuilder<>& b = lanes.f.b;
  Mask agree;
  for (unsigned i = 0; i < addresses.size(); ++i) {
    Value* offsets = lanes.sequence(b.getInt64Ty(), i * lanes.gang.lanes * sizeof(float), sizeof(float));
    agree.push_back(lanes.toMask(b.CreateICmpEQ(addresses[i], b.CreatePtrAdd(first, offsets))));
    if (!mask.empty()) agree[i] = b.CreateOr(agree[i], b.CreateNot(mask[i]));
  }
  return lanes.all(agree);
}

void enqueue(Lanes& lanes, Value* first, const Values& addends) {
  using Queue = abi::FloatQueue;
  static_assert(kTwoWarps <= Queue::kLongestRun);
  Function& f = lanes.f;
  llvm::IRBuilder<>& b = f.b;
  const auto field = [&](Value* base, size_t offset) { return b.CreatePtrAdd(base, b.getInt64(offset)); };
  Value* queue = f.fromContext(offsetof(abi::Context, queue));
  Value* size = b.CreateLoad(b.getInt64Ty(), field(queue, offsetof(Queue, size)));
  Value* run = b.CreatePtrAdd(field(queue, offsetof(Queue, runs)), b.CreateMul(size, b.getInt64(sizeof(Queue::Run))));
  b.CreateStore(first, field(run, offsetof(Queue::Run, first)));
  b.CreateStore(b.getInt64(lanes.gang.threads), field(run, offsetof(Queue::Run, count)));
  for (size_t i = 0; i < addends.size(); ++i) {
    Value* at = field(run, offsetof(Queue::Run, addends) + i * lanes.gang.lanes * sizeof(float));
    b.CreateAlignedStore(addends[i], at, llvm::Align(sizeof(float)));
  }
  size = b.CreateAdd(size, b.getInt64(1));
  b.CreateStore(size, field(queue, offsetof(Queue, size)));
  const auto empty = [&] {
    llvm::Value* call = f.callHost(offsetof(abi::Context, emptyQueue), b.getVoidTy(), {});
    llvm::cast<llvm::CallInst>(call)->addFnAttr(llvm::Attribute::Cold);
    return Values{};
  };
  f.branch(b.CreateICmpEQ(size, b.getInt64(Queue::kRuns)), empty, [] { return Values{}; });
  f.queuesFloats = true;
}

/// Hands the whole gang's floats to the host, if their addresses turn out consecutive and aligned.
void addRunOr(Lanes& lanes, const ir::Op& op, const Mask& mask, bool later, llvm::function_ref<Values()> otherwise) {
  Function& f = lanes.f;
  llvm::IRBuilder<>& b = f.b;
  const ir::Value address = op.operands[0];
  const Shape shape = lanes.shapes.of(address);
  const bool isRun = shape.kind == Shape::Kind::Linear && shape.stride == sizeof(float) &&
                     shape.span == lanes.gang.threads && (shape.exact || mask.empty());
  Value* first = isRun ? lanes.scalar(address) : b.CreateExtractElement(lanes.vector(address, 0), uint64_t{0});
  Value* fits = b.CreateIsNull(b.CreateAnd(b.CreatePtrToInt(first, b.getInt64Ty()), sizeof(float) - 1));
  if (!isRun) fits = b.CreateAnd(fits, areConsecutive(lanes, lanes.vectors(address), first, mask));
  const auto addRun = [&] {
    Values addends = lanes.vectors(op.operands[1]);
    for (unsigned i = 0; i < mask.size(); ++i)
      addends[i] = b.CreateSelect(lanes.toCondition(mask[i]), addends[i], identityOf(op.opcode, addends[i]->getType()));
    if (later) {
      enqueue(lanes, first, addends);
    } else {
      f.callHost(offsetof(abi::Context, addFloats), b.getVoidTy(),
                 {first, lanes.spill(addends, 0), b.getInt32(lanes.gang.threads)});
    }
    return Values{};
  };
  f.branch(fits, addRun, otherwise);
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
  const bool tallies = isWorthTallying(lanes, op);
  if (tallies) f.remark(op.location, "atomic: tallied by each worker, as the address comes from data");
  const auto laneByLane = [&] {
    return lanes.forEachLane(mask, op, [&](const Values& operands) {
      if (!tallies) return updateOne(f, op, operands);
      tally(f, operands[0], operands[1]);
      return operands[1];
    });
  };
  if (onlyAdds(f, op) && ir::accessType(f.kernel, op) == ir::Type::F32 && lanes.gang.threads > 1 &&
      !f.provenance.staysInBlock(op.operands[0])) {
    const bool later = mayWait(f, op);
    remark(later ? "atomic: summed by each worker if the lanes are consecutive, else lane by lane"
                 : "atomic: four at a time if the lanes are consecutive, else lane by lane");
    return addRunOr(lanes, op, mask, later, [&] { return laneByLane(), Values{}; });
  }
  if (!tallies) remark("atomic: lane by lane");
  lanes.define(op.result(), laneByLane());
}

void emitFence(Function& f, const ir::Op& op) {
  if (op.access.scope != ir::Scope::Block && op.access.order > ir::Order::Relaxed)
    f.b.CreateFence(orderingOf(op.access.order));
}

}  // namespace rewarp::cpu
