#pragma once

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

#include "backend/ptx/select/selection.h"

namespace rewarp::nvptx {

/// The module that is being written, and the place in it.
class Unit {
 public:
  /// What the optimiser must know of a piece of inline PTX.
  enum class Effect : uint8_t { None, Reads, Any, Convergent };

  Unit(llvm::Module& module, const ir::Program& program, const Target& target, bool optimizes);

  llvm::Module& module;
  const ir::Program& program;
  const Target& target;
  const Architecture& architecture;
  const bool optimizes;
  llvm::IRBuilder<> b;

  /// A bfloat16 is its bits.
  llvm::Type* typeOf(ir::Type type);
  llvm::BasicBlock* newBlock();

  /// Starts an entry with the kernel's parameters, and goes to its first block.
  llvm::Function* beginEntry(const ir::Kernel& kernel, const std::string& name, std::optional<Dim3> block);
  void locate(ir::Location location);
  void finish() { debug_.finalize(); }

  /// These give generic pointers. Without a size, it is the block's dynamic shared memory.
  llvm::Value* addShared(std::string_view name, std::optional<uint64_t> size, uint32_t alignment);
  llvm::Constant* global(uint32_t index);

  /// `$N` in the text counts the results, then the operands.
  std::vector<llvm::Value*> inlinePtx(const std::string& text, llvm::ArrayRef<llvm::Type*> results,
                                      llvm::ArrayRef<llvm::Value*> operands, Effect effect);

 private:
  llvm::DIFile* fileOf(uint32_t index);

  llvm::DIBuilder debug_;
  llvm::DISubprogram* scope_ = nullptr;
  std::map<uint32_t, llvm::Constant*> globals_;  ///< Null while its initialiser is being built.
};

/// Such as "{$1, $2}", or "$1" for one.
std::string registerList(size_t first, size_t count);

}  // namespace rewarp::nvptx
