#include "backend/cpu/codegen/resumption.h"

#include "backend/cpu/abi.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;

/// The block's state is the resume point, then the saved values, in a word each.
constexpr uint64_t kWordBytes = 8;

uint64_t mostSavedValues(const ir::Kernel& kernel, const ir::Region& region) {
  uint64_t count = region.parameters.size();
  for (const ir::OpId id : region.ops) {
    const ir::Op& op = kernel[id];
    if (op.has(ir::Pure) || op.opcode == Opcode::Threads) continue;
    count += op.results.size();
    for (const ir::Region& nested : op.regions) count += mostSavedValues(kernel, nested);
  }
  return count;
}

llvm::Value* stateWord(Function& f, uint64_t index) { return f.scratchAt(f.resumeOffset() + index * kWordBytes); }

llvm::ConstantInt* resumePoint(Function& f, abi::ResumePoint point) { return f.b.getIntN(8 * sizeof point, point); }

}  // namespace

uint64_t resumptionBytes(const ir::Kernel& kernel) {
  const auto stops = [](const ir::Op& op) { return op.opcode == Opcode::GridBarrier; };
  return ir::anyOp(kernel, kernel.body, stops) ? kWordBytes * (1 + mostSavedValues(kernel, kernel.body)) : 0;
}

Resumption::Resumption(Lanes& lanes) : lanes_(lanes), f_(lanes.f) {
  if (f_.resumeOffset() == 0) return;
  std::vector<ir::Value> visible;
  findVisibleValues(f_.kernel.body, visible);

  llvm::Value* none = resumePoint(f_, 0);
  llvm::Value* point = f_.b.CreateLoad(none->getType(), stateWord(f_, 0));
  f_.b.CreateStore(none, stateWord(f_, 0));
  dispatch_ = f_.b.CreateSwitch(point, f_.newBlock("start"));
  f_.b.SetInsertPoint(dispatch_->getDefaultDest());
}

void Resumption::findVisibleValues(const ir::Region& region, std::vector<ir::Value>& visible) {
  const size_t outer = visible.size();
  llvm::append_range(visible, region.parameters);
  for (const ir::OpId id : region.ops) {
    const ir::Op& op = f_.kernel[id];
    if (op.opcode == Opcode::Threads) continue;
    if (op.opcode == Opcode::GridBarrier) visibleAt_[id] = visible;
    for (const ir::Region& nested : op.regions) findVisibleValues(nested, visible);
    llvm::append_range(visible, op.results);
  }
  visible.resize(outer);
}

// LLVM then still knows which object an address is in, and how it is aligned.
const ir::Op* Resumption::recomputation(ir::Value value) const {
  const ir::Op* op = f_.kernel.definition(value);
  return op != nullptr && op->has(ir::Pure) ? op : nullptr;
}

void Resumption::emitGridBarrier(ir::OpId barrier, llvm::BasicBlock* blockEnd) {
  llvm::IRBuilder<>& b = f_.b;
  const std::vector<ir::Value>& visible = visibleAt_.at(barrier);
  llvm::ConstantInt* point = resumePoint(f_, dispatch_->getNumCases() + 1);
  b.CreateStore(point, stateWord(f_, 0));
  for (uint64_t word = 1; const ir::Value value : visible) {
    if (recomputation(value) == nullptr) b.CreateStore(lanes_.scalar(value), stateWord(f_, word++));
  }
  b.CreateBr(blockEnd);

  b.SetInsertPoint(f_.newBlock("resume"));
  dispatch_->addCase(point, b.GetInsertBlock());
  for (uint64_t word = 1; const ir::Value value : visible) {
    if (const ir::Op* op = recomputation(value)) {
      lanes_.compute(*op);
    } else {
      lanes_.define(value, {b.CreateLoad(f_.typeOf(f_.kernel.typeOf(value)), stateWord(f_, word++))});
    }
  }
}

}  // namespace rewarp::cpu
