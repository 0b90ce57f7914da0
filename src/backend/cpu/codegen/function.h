#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

#include <array>
#include <vector>

#include "analysis/provenance.h"
#include "analysis/ranges.h"
#include "backend/cpu/codegen/aliasing.h"
#include "backend/cpu/codegen/remarks.h"
#include "backend/cpu/lower/machine.h"
#include "backend/cpu/variant.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

using Values = llvm::SmallVector<llvm::Value*, 4>;
using Variables = llvm::SmallVector<llvm::AllocaInst*, 4>;

/// The LLVM function that is being written for a lowered kernel, and what all its thread loops share.
class Function {
 public:
  Function(llvm::Function& function, const ir::Kernel& kernel, const Variant& variant, const Machine& machine);

  const ir::Kernel& kernel;
  const Variant& variant;
  const Machine& machine;
  const analysis::Ranges ranges;
  const analysis::Provenance provenance;
  llvm::IRBuilder<> b;
  std::array<llvm::Value*, 3> blockId{};
  AliasTags aliasTags{kernel, provenance};
  Remarks remarks;
  bool followsSinglePass = false;  ///< Whether the last thread loop was widened to the whole block.
  llvm::MapVector<llvm::Type*, llvm::AllocaInst*> tallies;  ///< See tallies.h.
  bool overflowsRegisters = false;
  bool streams = false;       ///< Some store may bypass the caches.
  bool queuesFloats = false;  ///< As in abi::KernelInfo.

  void remark(ir::Location location, std::string text) {
    if (location.line != 0) remarks.emplace(location, std::move(text));
  }

  /// f16 and bf16 are held as their bits.
  llvm::Type* typeOf(ir::Type type);
  llvm::BasicBlock* newBlock(const llvm::Twine& name = "");
  /// A mutable variable. They all become SSA values later, so that one piece of code can be entered from another.
  llvm::AllocaInst* newVariable(llvm::Type* type);
  llvm::Value* read(llvm::AllocaInst* variable) { return b.CreateLoad(variable->getAllocatedType(), variable); }
  /// The variables that hold an IR value, in as many pieces as its shape needs.
  Variables& homeOf(ir::Value value) { return homes_[value.index]; }
  bool isUsed(ir::Value value) const { return used_[value.index]; }

  /// Stack memory with room for one value of every lane, for use within one op.
  llvm::Value* laneBuffer(unsigned index);

  /// The value of an op without operands, other than `thread_id`.
  llvm::Value* leaf(const ir::Op& op);
  llvm::Value* gridDim(unsigned axis);
  /// An op that asks about or converts the address `operand`, which may be a vector. An offset counts from the scratch.
  llvm::Value* addressSpaceOp(ir::Opcode opcode, llvm::Value* operand);
  /// The abi::Context's pointer at `offset`.
  llvm::Value* fromContext(size_t offset);
  /// Calls the abi::Context's function at `offset`, with the context and these arguments.
  llvm::Value* callHost(size_t offset, llvm::Type* result, Values arguments);

  /// An i1 that says whether stores through `address` should bypass the caches in this launch. Null if they never do.
  llvm::Value* shouldStream(ir::Value address);

  /// An address that every inactive lane may read and write.
  llvm::Value* spareMemory();
  llvm::Value* scratchAt(uint64_t offset);
  uint64_t scratchBytes() const { return scratchBytes_; }
  /// As in abi::KernelInfo.
  uint64_t resumeOffset() const { return resumeOffset_; }

  /// Runs `body(index)` for `index` from `first` while it is below `end`.
  void countedLoop(llvm::Value* first, llvm::Value* end, uint64_t step, llvm::function_ref<void(llvm::Value*)> body);
  /// The values that `then()` or `otherwise()` gives.
  Values branch(llvm::Value* condition, llvm::function_ref<Values()> then, llvm::function_ref<Values()> otherwise);

 private:
  void noteStreamingHazards(const ir::Op& op);
  void layOutScratch();
  void loadParameters();
  llvm::Value* loadInvariant(llvm::Type* type, llvm::Value* base, uint64_t offset);

  llvm::Function& function_;
  std::vector<Variables> homes_;
  std::vector<bool> used_;
  uint64_t streamable_ = UINT64_MAX;  ///< Parameters that are never read, in a kernel that orders nothing.
  std::vector<llvm::AllocaInst*> laneBuffers_;
  std::vector<uint64_t> offsets_;
  uint64_t scratchBytes_ = 0;
  uint64_t resumeOffset_ = 0;
};

}  // namespace rewarp::cpu
