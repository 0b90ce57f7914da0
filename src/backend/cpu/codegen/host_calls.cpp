#include "backend/cpu/codegen/host_calls.h"

#include "backend/cpu/abi.h"

namespace rewarp::cpu {
namespace {

llvm::Value* callForLane(Function& f, const ir::Op& op, const Values& operands) {
  llvm::IRBuilder<>& b = f.b;
  if (op.opcode == ir::Opcode::Print) return f.callHost(offsetof(abi::Context, print), b.getVoidTy(), operands);
  if (op.opcode == ir::Opcode::Allocate) return f.callHost(offsetof(abi::Context, allocate), b.getPtrTy(), operands);
  const ir::Location at = op.location;
  return f.callHost(op.opcode == ir::Opcode::Free ? offsetof(abi::Context, free) : offsetof(abi::Context, trap),
                    b.getVoidTy(), {operands[0], b.getInt32(at.file), b.getInt32(at.line), b.getInt32(at.column)});
}

}  // namespace

void emitHostCall(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  Function& f = lanes.f;
  llvm::IRBuilder<>& b = f.b;
  if (op.opcode == ir::Opcode::Backoff) {
    llvm::BasicBlock* giveUp = f.newBlock("give_up");
    llvm::BasicBlock* goOn = f.newBlock("go_on");
    b.CreateCondBr(b.CreateIsNull(f.callHost(offsetof(abi::Context, backoff), b.getInt8Ty(), {})), goOn, giveUp);
    llvm::ReturnInst::Create(b.getContext(), giveUp);
    b.SetInsertPoint(goOn);
    return;
  }
  if (op.opcode == ir::Opcode::Clock) {
    return lanes.define(op.result(), {f.callHost(offsetof(abi::Context, clock), b.getInt64Ty(), {})});
  }
  const Values results =
      lanes.forEachLane(mask, op, [&](const Values& operands) { return callForLane(f, op, operands); });
  if (!op.results.empty()) lanes.define(op.result(), results);
}

}  // namespace rewarp::cpu
