#include "frontend/cuda/coordinates.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "frontend/cuda/builtins.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;

constexpr std::pair<std::string_view, Opcode> kVariables[] = {{"threadIdx", Opcode::ThreadId},
                                                              {"blockIdx", Opcode::BlockId},
                                                              {"blockDim", Opcode::BlockDim},
                                                              {"gridDim", Opcode::GridDim}};
constexpr unsigned kAxes = 3;
constexpr unsigned kAxisBytes = 4;

llvm::Value* read(llvm::IRBuilderBase& builder, Opcode opcode, unsigned axis) {
  return callBuiltin(builder, ir::nameOf(opcode), builder.getInt32Ty(), builder.getInt32(axis));
}

/// Replaces the loads of one member through `address`, which is `variable` or a constant made of it.
void replaceLoads(llvm::Constant& address, const llvm::GlobalVariable& variable, Opcode opcode) {
  llvm::APInt offset(64, 0);
  const bool isMember =
      address.getType()->isPointerTy() &&
      address.stripAndAccumulateConstantOffsets(variable.getDataLayout(), offset, true) == &variable &&
      offset.ult(uint64_t{kAxes} * kAxisBytes) && offset.urem(kAxisBytes) == 0;
  for (llvm::User* user : llvm::make_early_inc_range(address.users())) {
    if (auto* derived = llvm::dyn_cast<llvm::ConstantExpr>(user)) replaceLoads(*derived, variable, opcode);
    auto* load = llvm::dyn_cast<llvm::LoadInst>(user);
    if (!isMember || !load || !load->getType()->isIntegerTy(32)) continue;
    llvm::IRBuilder<> builder(load);
    load->replaceAllUsesWith(read(builder, opcode, offset.getZExtValue() / kAxisBytes));
    load->eraseFromParent();
  }
}

llvm::Value* makeCopy(llvm::Function& function, const llvm::GlobalVariable& variable, Opcode opcode) {
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  llvm::AllocaInst* copy = builder.CreateAlloca(variable.getValueType(), nullptr, variable.getName());
  builder.SetInsertPointPastAllocas(&function);
  for (unsigned axis = 0; axis < kAxes; ++axis) {
    builder.CreateStore(read(builder, opcode, axis), builder.CreateConstGEP1_32(builder.getInt32Ty(), copy, axis));
  }
  return copy;
}

}  // namespace

void readCoordinates(llvm::Module& module) {
  for (const auto& [name, opcode] : kVariables) {
    llvm::GlobalVariable* variable = module.getGlobalVariable(name);
    if (!variable || variable->hasInitializer()) continue;
    replaceLoads(*variable, *variable, opcode);
    variable->removeDeadConstantUsers();

    // Clang casts a variable's address to a generic one before any other use.
    llvm::convertUsersOfConstantsToInstructions({variable});
    llvm::DenseMap<llvm::Function*, llvm::Value*> copies;
    for (llvm::User* user : llvm::make_early_inc_range(variable->users())) {
      auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(user);
      if (!cast) continue;
      llvm::Value*& copy = copies[cast->getFunction()];
      if (!copy) copy = makeCopy(*cast->getFunction(), *variable, opcode);
      cast->replaceAllUsesWith(copy);
      cast->eraseFromParent();
    }
    if (variable->use_empty()) variable->eraseFromParent();
  }
}

}  // namespace rewarp::frontend
