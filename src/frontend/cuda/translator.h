#pragma once

#include <llvm/IR/Instructions.h>

#include "frontend/cuda/arithmetic.h"
#include "frontend/cuda/debug_info.h"
#include "frontend/cuda/globals.h"
#include "ir/builder.h"

namespace rewarp::frontend {

/// Turns a kernel's instructions into ops, one at a time; control flow is the structurizer's. Structs, arrays and
/// vectors become their elements, and integers of odd widths become limbs.
class Translator {
 public:
  Translator(const llvm::DataLayout& layout, ir::Kernel& kernel, Globals& globals, Locator& locator)
      : layout_(layout), kernel_(kernel), globals_(globals), locator_(locator), builder_(kernel, kernel.body.ops) {}

  llvm::SmallVector<Piece, 2> piecesOf(llvm::Type* type) const;

  void bind(const llvm::Value* value, Parts parts) { values_[value] = std::move(parts); }
  /// A constant or an address is made anew, in `at`.
  Parts read(const ir::Builder& at, const llvm::Value* value);

  /// Gives `at` the instruction's location, if it has one.
  void locate(ir::Builder& at, const llvm::Instruction& instruction);
  /// For any but a phi or a terminator. What cannot be expressed adds a Rejection.
  void translate(ir::Builder& at, const llvm::Instruction& instruction);
  void reject(const Inexpressible& problem, ir::Location location);

 private:
  Parts parts(const llvm::Value* value);
  ir::Value scalar(const llvm::Value* value) { return parts(value).front(); }
  Parts zeros(llvm::Type* type);
  Parts constant(const llvm::Constant& value);
  ir::Value addressOf(const llvm::AllocaInst& local);
  ir::Value addressOf(const llvm::GlobalVariable& variable);

  Parts evaluate(const llvm::Instruction& instruction);
  Parts elementwise(const llvm::Instruction& instruction);
  Parts rearrange(const llvm::Instruction& instruction);

  ir::Value offsetBy(ir::Value address, uint64_t offset);
  ir::Value elementAddress(const llvm::GetElementPtrInst& instruction);
  Parts load(const llvm::LoadInst& instruction);
  void store(const llvm::StoreInst& instruction);
  ir::Value readModifyWrite(const llvm::AtomicRMWInst& instruction);
  Parts compareExchange(const llvm::AtomicCmpXchgInst& instruction);
  void fence(const llvm::FenceInst& instruction);

  Parts call(const llvm::CallInst& call);
  Parts builtin(const llvm::CallInst& call, ir::Opcode opcode);
  Parts intrinsic(const llvm::CallInst& call);

  const llvm::DataLayout& layout_;
  ir::Kernel& kernel_;
  Globals& globals_;
  Locator& locator_;
  ir::Builder builder_;
  llvm::DenseMap<const llvm::Value*, Parts> values_;
  /// By alloca or shared variable. Null stands for every `extern __shared__` array.
  llvm::DenseMap<const llvm::Value*, uint32_t> variables_;
};

}  // namespace rewarp::frontend
