#include "backend/cpu/codegen/entry.h"

#include <llvm/IR/Module.h>

#include "backend/cpu/abi.h"
#include "backend/cpu/codegen/control.h"
#include "backend/cpu/codegen/tallies.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using llvm::Value;

bool contains(const ir::Kernel& kernel, Opcode opcode) {
  return ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) { return op.opcode == opcode; });
}

void defineInfo(llvm::Module& module, const Function& f) {
  uint64_t ops = 0;
  ir::walk(f.kernel, f.kernel.body, [&](ir::OpId) { ++ops; });
  const uint64_t vectors = llvm::divideCeil(f.variant.threads(), f.machine.lanes());
  const abi::KernelInfo info{.scratchBytes = f.scratchBytes(),
                             .blockCost = contains(f.kernel, Opcode::Loop) ? 0 : ops * vectors,
                             .waits = contains(f.kernel, Opcode::Backoff) ? 1U : 0U,
                             .resumeOffset = f.resumeOffset(),
                             .queuesFloats = f.queuesFloats ? 1U : 0U};
  auto words = std::bit_cast<std::array<uint64_t, sizeof info / sizeof(uint64_t)>>(info);
  llvm::Constant* value = llvm::ConstantDataArray::get(module.getContext(), words);
  auto* global = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(abi::kInfoSymbol, value->getType()));
  global->setInitializer(value);
  global->setConstant(true);
}

/// The thread loop that is the whole of a short kernel with two-dimensional blocks. Its blocks are better run side by
/// side, a row of threads at a time, since that sweeps memory in long lines rather than in small tiles.
ir::OpId loopToFuseAlongX(const Function& f) {
  const ir::Kernel& kernel = f.kernel;
  const auto isShared = [](const ir::Variable& variable) { return variable.space != ir::Variable::Space::Striped; };
  if (f.variant.block.count() == f.variant.block.x || contains(kernel, Opcode::Loop) ||
      std::ranges::any_of(kernel.variables, isShared))
    return {};
  ir::OpId found;
  for (const ir::OpId id : kernel.body.ops) {
    const ir::Op& op = kernel[id];
    if (op.opcode == Opcode::Threads && !found) {
      found = id;
    } else if (op.opcode != Opcode::Constant && !op.has(ir::Terminator)) {
      return {};
    }
  }
  return found;
}

/// Runs the blocks from `first` to `end` along x.
void emitRow(Function& f, Value* first, Value* end) {
  const auto eachBlock = [&](llvm::function_ref<void()> body) {
    f.countedLoop(first, end, 1, [&](Value* x) {
      f.blockId[0] = x;
      body();
    });
  };
  const ir::OpId loop = loopToFuseAlongX(f);
  if (!loop) return eachBlock([&] { emitBlock(f); });
  const ThreadLoopPlan plan(f, loop);
  f.remark(f.kernel.location, "neighbouring blocks run together, a row of threads at a time");
  Value* count = f.b.getInt32(*f.kernel.constant(f.kernel[loop].operands[0]));
  f.countedLoop(f.b.getInt32(0), count, plan.shapes.gang().threads,
                [&](Value* thread) { eachBlock([&] { emitGang(f, plan, thread, count); }); });
}

void emitRows(Function& f, Value* first, Value* count) {
  llvm::IRBuilder<>& b = f.b;
  Value* width = b.CreateZExt(f.gridDim(0), b.getInt64Ty());
  Value* end = b.CreateAdd(first, count);
  Value* endRow = b.CreateUDiv(b.CreateAdd(end, b.CreateSub(width, b.getInt64(1))), width);
  f.countedLoop(b.CreateUDiv(first, width), endRow, 1, [&](Value* row) {
    Value* narrowRow = b.CreateTrunc(row, b.getInt32Ty());
    f.blockId[1] = b.CreateURem(narrowRow, f.gridDim(1));
    f.blockId[2] = b.CreateUDiv(narrowRow, f.gridDim(1));
    Value* start = b.CreateMul(row, width);
    Value* from = b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, first, start);
    Value* to = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, b.CreateSub(end, start), width);
    emitRow(f, b.CreateTrunc(from, b.getInt32Ty()), b.CreateTrunc(to, b.getInt32Ty()));
  });
  flushTallies(f);
  // Streaming stores are not ordered with whatever tells the caller that the blocks are done.
  if (f.streams) b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
  b.CreateRetVoid();
}

}  // namespace

EntryFacts emitEntry(llvm::Module& module, const ir::Kernel& kernel, const Variant& variant, const Machine& machine) {
  llvm::IRBuilder<> b(module.getContext());
  auto* type =
      llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getInt64Ty(), b.getInt64Ty(), b.getPtrTy()}, false);
  llvm::Function* entry = llvm::Function::Create(type, llvm::Function::ExternalLinkage, abi::kEntrySymbol, module);
  entry->setDoesNotThrow();
  entry->addFnAttr(llvm::Attribute::NullPointerIsValid);
  entry->addFnAttr("prefer-vector-width", std::to_string(machine.vectorBits));
  entry->addFnAttr("min-legal-vector-width", std::to_string(machine.vectorBits));

  Function f(*entry, kernel, variant, machine);
  if (variant.merged > 1)
    f.remark(kernel.location, "neighbouring blocks are merged, to sweep longer stretches of memory");
  emitRows(f, entry->getArg(1), entry->getArg(2));
  defineInfo(module, f);
  return {std::move(f.remarks), f.overflowsRegisters};
}

}  // namespace rewarp::cpu
