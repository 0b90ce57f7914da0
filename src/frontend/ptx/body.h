#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

#include "frontend/ptx/instruction.h"

namespace rewarp::ptx {

/// What surrounds a run of statements: a module, or the C++ around an `asm`.
struct Surroundings {
  /// Of the rejection that stands in for an unsupported instruction.
  std::string_view feature;
  /// Asked for what the statements do not declare.
  Names names;
  /// Whether `ret` has a function to return from.
  bool isFunction = false;
  /// Told of each statement before it is emitted.
  llvm::function_ref<void(const syntax::Statement&)> observe;
};

/// Emits statements into a function: their scopes, labels and control flow.
///
/// A function of PTX takes the address of each result, and then of each parameter.
class Body {
 public:
  /// Starts the function's first block.
  explicit Body(llvm::Function& function);

  Code& code() { return code_; }
  llvm::IRBuilder<>& builder() { return builder_; }

  void bind(const std::string& name, const Symbol& symbol) { scopes_.back().symbols[name] = symbol; }

  /// Leaves the builder where control goes on afterwards.
  void emit(std::span<const syntax::Statement> statements, const Surroundings& surroundings);

 private:
  struct Label {
    const syntax::Label* syntax;
    llvm::BasicBlock* block;
  };

  struct Scope {
    llvm::StringMap<Symbol> symbols;
    /// A register gets its storage when it is first named, since a range may declare thousands.
    std::vector<const syntax::Variable*> registers;
    llvm::StringMap<Label> labels;
  };

  std::vector<Scope> findLabels(std::span<const syntax::Statement> statements);
  std::optional<Symbol> find(const std::string& name);
  const Label& findLabel(const syntax::Operand& name) const;

  void declare(const syntax::Variable& variable);
  void emitOrReject(const syntax::Instruction& syntax);
  void emitGuarded(Instruction& instruction, std::optional<Value> guard);
  void branchByIndex(Instruction& instruction);
  void call(Instruction& instruction);

  llvm::BasicBlock* newBlock();
  /// Lays the block out next, and falls into it unless the current one has ended.
  void continueIn(llvm::BasicBlock* block);

  llvm::Function& function_;
  llvm::IRBuilder<> builder_;
  Code code_;
  std::vector<Scope> scopes_{1};
  const Surroundings* surroundings_ = nullptr;
  llvm::BasicBlock* end_ = nullptr;
};

/// Whether `variable` declares the register `name`, which may be one of a range or an element of a vector.
bool declaresRegister(const syntax::Variable& variable, llvm::StringRef name);

}  // namespace rewarp::ptx
