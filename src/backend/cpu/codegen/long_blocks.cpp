#include "backend/cpu/codegen/long_blocks.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace rewarp::cpu {
namespace {

/// In instructions.
constexpr ptrdiff_t kLongestBlock = 1500;
constexpr ptrdiff_t kPiece = 400;

}  // namespace

void splitLongBlocks(llvm::Module& module) {
  auto* signature = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false);
  const llvm::FunctionCallee nothing(signature, llvm::InlineAsm::get(signature, "", "", true));
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      ptrdiff_t length = std::distance(block.getFirstNonPHIOrDbgOrAlloca(), block.end());
      if (length <= kLongestBlock) continue;
      for (; length > kPiece + 1; length -= kPiece) {
        llvm::BasicBlock* rest = block.splitBasicBlock(std::prev(block.end(), kPiece + 1));
        // A plain branch would be merged away again.
        llvm::ReplaceInstWithInst(block.getTerminator(), llvm::CallBrInst::Create(nothing, rest, {}, {}));
      }
    }
  }
}

}  // namespace rewarp::cpu
